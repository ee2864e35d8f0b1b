#include "kernels/gabor_response_fft.hpp"

#include "kernels/gabor_output.hpp"
#include "kernels/transpose.hpp"

namespace facsfast::gabor {
namespace {

using simd::Batch;

template <class T>
constexpr std::size_t lanes = Batch<T>::size;
template <class T>
constexpr std::size_t sample = 2 * lanes<T>;

template <class T>
const fft::Kernels<T>& ffts() {
  return fft::Kernels<T>::template on<simd::target>();
}

// Transforms the real signal read(0), read(1) ...
template <class T, class Read>
void transform_real(const fft::Stages<T>& plan, const Read& read, T* signal) {
  const std::size_t length = plan.length;
  for (std::size_t i = 0; i < length; ++i) {
    read(i).store_aligned(signal + i * sample<T>);
    Batch<T>(T{0}).store_aligned(signal + i * sample<T> + lanes<T>);
  }
  ffts<T>().forward(plan, signal);
}

template <class T>
void transform_strip(const PlaneTransform<T>& transform, const T* values, T* signal) {
  const std::size_t pitch = transform.across.length;
  const auto read = [=](std::size_t y) { return Batch<T>::load_aligned(values + y * pitch); };
  transform_real(transform.down, read, signal);
}

// The taps' even real part gives the real part of `signal`, and their odd imaginary part the other.
template <class T>
void keep_spectrum(const T* signal, std::size_t length, T* spectrum) {
  for (std::size_t i = 0; i < length; ++i, signal += sample<T>) {
    (Batch<T>::load_aligned(signal) - Batch<T>::load_aligned(signal + lanes<T>))
        .store_aligned(spectrum + i * lanes<T>);
  }
}

template <class T>
void transpose_samples(const T* source, T* target) {
  for (std::size_t part = 0; part < sample<T>; part += lanes<T>) {
    simd::transpose_between<T>(
        [&](std::size_t i) { return Batch<T>::load_aligned(source + i * sample<T> + part); },
        [&](std::size_t i, Batch<T> values) {
          values.store_aligned(target + i * sample<T> + part);
        });
  }
}

template <class T>
[[gnu::always_inline]] inline void store_sample(const ResponseTile<T>& tile, std::size_t y,
                                                std::size_t x, const T* at) {
  store_response(tile, y, x, Batch<T>::load_aligned(at), Batch<T>::load_aligned(at + lanes<T>));
}

template <class T>
void factor_spectrum(const fft::Stages<T>& plan, const T* values, T* signal, T* spectrum) {
  transform_real(plan, [=](std::size_t i) { return Batch<T>(values[i]); }, signal);
  keep_spectrum(signal, plan.length, spectrum);
}

// One axis after the other, so that the second does only the rows that are kept.
template <class T>
void separable(const ResponseTile<T>& whole, const PlaneTransform<T>& transform, const T* down,
               const T* across) {
  const ResponseTile<T> tile = whole;
  const std::size_t width = transform.across.length;
  const auto strip = [&](std::size_t top) {
    return transform.plane + 2 * top * (width + lanes<T>);
  };
  T* signal = transform.signal;
  std::size_t done = 0;
  for (; done < tile.columns + 2 * tile.column_radius; done += lanes<T>) {
    transform_strip(transform, tile.staged + done, signal);
    ffts<T>().weighted_inverse(transform.down, down, lanes<T>, signal);
    for (std::size_t top = 0; top < tile.rows; top += lanes<T>) {
      transpose_samples(signal + (tile.row_radius + top) * sample<T>,
                        strip(top) + done * sample<T>);
    }
  }
  for (std::size_t top = 0; top < tile.rows; top += lanes<T>) {
    T* rows = strip(top);
    for (std::size_t i = done * sample<T>; i < width * sample<T>; ++i) rows[i] = 0;
    ffts<T>().forward(transform.across, rows);
    ffts<T>().weighted_inverse(transform.across, across, lanes<T>, rows);
    for (std::size_t x = 0; x < tile.columns; x += lanes<T>) {
      transpose_samples(rows + (tile.column_radius + x) * sample<T>, signal + x * sample<T>);
    }
    for (std::size_t y = 0; y < std::min(lanes<T>, tile.rows - top); ++y) {
      for (std::size_t x = 0; x < tile.columns; x += lanes<T>) {
        store_sample(tile, top + y, x, signal + (x + y) * sample<T>);
      }
    }
  }
}

// The plane of a dense kernel is held in strips of columns, one to a lane.
template <class T>
T* cell(const PlaneTransform<T>& transform, std::size_t y, std::size_t x) {
  return transform.plane + 2 * x * transform.down.length + y * sample<T>;
}

// Transforms both axes, and calls body(top) with each strip of rows in transform.signal.
template <class T, class Body>
void transform_plane(const PlaneTransform<T>& transform, const T* values, const Body& body) {
  for (std::size_t x = 0; x < transform.across.length; x += lanes<T>) {
    transform_strip(transform, values + x, cell(transform, 0, x));
  }
  for (std::size_t top = 0; top < transform.down.length; top += lanes<T>) {
    for (std::size_t x = 0; x < transform.across.length; x += lanes<T>) {
      transpose_samples(cell(transform, top, x), transform.signal + x * sample<T>);
    }
    ffts<T>().forward(transform.across, transform.signal);
    body(top);
  }
}

template <class T>
void dense_spectrum(const PlaneTransform<T>& transform, T* values) {
  const std::size_t width = transform.across.length;
  transform_plane(transform, values, [&](std::size_t top) {
    keep_spectrum(transform.signal, width, values + top * width);
  });
}

template <class T>
void dense(const ResponseTile<T>& whole, const PlaneTransform<T>& transform, const T* spectrum) {
  const ResponseTile<T> tile = whole;
  transform_plane(transform, tile.staged, [&](std::size_t top) {
    ffts<T>().weighted_inverse(transform.across, spectrum + top * transform.across.length, lanes<T>,
                               transform.signal);
    for (std::size_t x = 0; x < tile.columns; x += lanes<T>) {
      transpose_samples(transform.signal + (tile.column_radius + x) * sample<T>,
                        cell(transform, top, x));
    }
  });
  alignas(Batch<T>) T ones[lanes<T>];
  Batch<T>(T{1}).store_aligned(ones);
  for (std::size_t x = 0; x < tile.columns; x += lanes<T>) {
    ffts<T>().weighted_inverse(transform.down, ones, 0, cell(transform, 0, x));
  }
  for (std::size_t y = 0; y < tile.rows; ++y) {
    for (std::size_t x = 0; x < tile.columns; x += lanes<T>) {
      store_sample(tile, y, x, cell(transform, tile.row_radius + y, x));
    }
  }
}

}  // namespace

template <class T>
template <InstructionSet>
const ResponseFftKernels<T>& ResponseFftKernels<T>::on() {
  static constexpr ResponseFftKernels table{gabor::factor_spectrum<T>, gabor::dense_spectrum<T>,
                                            gabor::separable<T>, gabor::dense<T>};
  return table;
}

template const ResponseFftKernels<float>& ResponseFftKernels<float>::on<simd::target>();
template const ResponseFftKernels<double>& ResponseFftKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
