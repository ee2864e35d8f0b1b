#include "gabor/response_methods.hpp"

#include <numeric>

#include "kernels/gabor_response.hpp"

namespace facsfast::gabor {
namespace {

// Lays out re + im of tap(-radius) ... tap(radius) around the origin of a row, times `share`.
template <class T, class Tap>
void wrap_around(const Tap& tap, std::size_t radius, double share, std::span<T> row) {
  for (std::ptrdiff_t x = -signed_size(radius); x <= signed_size(radius); ++x) {
    const std::complex<double> value = tap(x);
    row[x < 0 ? x + std::ssize(row) : x] = static_cast<T>((value.real() + value.imag()) * share);
  }
}

}  // namespace

// The passes correlate, and a kernel turned by half a turn is its conjugate.
template <class T>
DirectResponse<T>::DirectResponse(const SingleKernel& kernel, std::size_t pitch) {
  const std::ptrdiff_t tall = signed_size(kernel.row_radius());
  const std::ptrdiff_t wide = signed_size(kernel.column_radius());
  const std::ptrdiff_t rows = kernel.separable() ? 1 : 2 * tall + 1, columns = 2 * wide + 1;
  offsets_.resize(rows * columns);
  for (std::ptrdiff_t y = 0; y < rows; ++y) {
    std::iota(&offsets_[y * columns], &offsets_[y * columns] + columns, y * signed_size(pitch));
  }
  taps_.reserve(offsets_.size() + 1);
  if (kernel.separable()) {
    for (const auto tap : kernel.across()) append_tap(std::conj(tap), taps_);
    column_taps_.reserve(3 * kernel.down().size());
    for (const auto tap : kernel.down()) {
      append_tap(std::conj(tap), column_taps_);
      column_taps_.push_back(0);
    }
    return;
  }
  for (std::ptrdiff_t y = 0; y <= tall; ++y) {
    for (std::ptrdiff_t x = y == 0 ? 0 : -wide; x <= wide; ++x) {
      append_tap(std::conj(kernel(y, x)), taps_);
    }
  }
}

template <class T>
void DirectResponse<T>::run(const ResponseTile<T>& tile, T* plane) const {
  const std::size_t radius = offsets_.size() / 2;
  const PixelTaps<T> taps{taps_.data(), offsets_.data() + radius, radius};
  if (column_taps_.empty()) return active<ResponseKernels<T>>().dense(tile, taps);
  active<ResponseKernels<T>>().separable(tile, taps, {column_taps_.data(), tile.row_radius}, plane);
}

template <class T>
FftResponse<T>::FftResponse(const SingleKernel& kernel, const Factorisation& down,
                            const Factorisation& across, T* plane, T* signal)
    : down_(down), across_(across) {
  if (kernel.separable()) {
    const auto spectrum_of = [&](const Factor& factor, const Transform<T>& transform) {
      std::vector<T> values(transform.length());
      wrap_around<T>([&](std::ptrdiff_t t) { return t < 0 ? std::conj(factor[-t]) : factor[t]; },
                     factor.size() - 1, 1 / static_cast<double>(values.size()), values);
      AlignedVector<T> spectrum(values.size() * padded<T>(1));
      kernels_.factor_spectrum(transform.stages(), values.data(), signal, spectrum.data());
      return spectrum;
    };
    spectrum_ = spectrum_of(kernel.down(), down_);
    across_spectrum_ = spectrum_of(kernel.across(), across_);
    return;
  }
  spectrum_.resize(down.length * across.length);
  const std::ptrdiff_t tall = signed_size(kernel.row_radius());
  for (std::ptrdiff_t y = -tall; y <= tall; ++y) {
    wrap_around<T>([&](std::ptrdiff_t x) { return kernel(y, x); }, kernel.column_radius(),
                   1 / static_cast<double>(spectrum_.size()),
                   {&spectrum_[(y < 0 ? y + down.length : y) * across.length], across.length});
  }
  kernels_.dense_spectrum({down_.stages(), across_.stages(), plane, signal}, spectrum_.data());
}

template <class T>
void FftResponse<T>::run(const ResponseTile<T>& tile, T* plane, T* signal) const {
  const PlaneTransform<T> transform{down_.stages(), across_.stages(), plane, signal};
  if (across_spectrum_.empty()) return kernels_.dense(tile, transform, spectrum_.data());
  kernels_.separable(tile, transform, spectrum_.data(), across_spectrum_.data());
}

template class DirectResponse<float>;
template class DirectResponse<double>;
template class FftResponse<float>;
template class FftResponse<double>;

}  // namespace facsfast::gabor
