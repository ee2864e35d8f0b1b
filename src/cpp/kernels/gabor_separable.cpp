#include "kernels/gabor_separable.hpp"

#include <algorithm>

#include "kernels/border_index.hpp"
#include "kernels/gabor_output.hpp"
#include "kernels/gabor_passes.hpp"

namespace facsfast::gabor {
namespace {

// The horizontal pass leaves a real plane, from the envelope, and then a complex one for each
// orientation short of the right angle. Each of those also serves its mirror image.
template <class T>
class Passes {
 public:
  Passes(const SeparableScale<T>& scale, const SeparableTile<T>& tile, const Maps& maps)
      : scale_(scale),
        tile_(tile),
        maps_(maps),
        width_((maps.columns + lanes - 1) / lanes * lanes) {}

  void run() const {
    const std::size_t factors = (maps_.orientations + 1) / 2;
    PixelTaps<T> across = scale_.across;
    for (std::size_t done = 0; done < factors; done += factors_per_group) {
      const std::size_t count = std::min(factors_per_group, factors - done);
      horizontal_pass<factors_per_group>(across, count);
      across.taps += (across.radius + 1) * filters_per_group;
      if (done == 0) {
        vertical_pass<Pass::real_plane>(maps_.orientations / 2, plane(0));
        vertical_pass<Pass::real_taps>(0, plane(1));
      }
      for (std::size_t i = done == 0 ? 1 : 0; i < count; ++i) {
        vertical_pass<Pass::complex>(done + i, plane(i + 1));
      }
    }
  }

 private:
  static constexpr std::size_t lanes = Batch<T>::size;

  T* plane(std::size_t index) const {
    return tile_.planes + (index == 0 ? 0 : 2 * index - 1) * tile_.rows.count * width_;
  }

  template <std::size_t Factors>
  [[gnu::noinline]] void horizontal_pass(const PixelTaps<T> taps, std::size_t factors) const {
    if constexpr (Factors > 1) {
      if (factors < Factors) return horizontal_pass<Factors - 1>(taps, factors);
    }
    constexpr std::size_t filters = 1 + 2 * Factors;
    const Lines rows = tile_.rows;
    const std::size_t unused = tile_.reach - scale_.down.radius, pitch = tile_.pitch;
    const std::size_t first_staged = rows.before(0), first = std::max(unused, first_staged);
    const std::size_t end =
        std::min(rows.count - unused, rows.before(signed_size(tile_.image_rows)));
    T* planes[Factors + 1];
    for (std::size_t i = 0; i <= Factors; ++i) planes[i] = plane(i);
    const auto cell = [&](std::size_t filter, std::size_t x, std::size_t line) {
      const std::size_t at = x * rows.count + line * lanes;
      return filter == 0 ? planes[0] + at
                         : planes[(filter + 1) / 2] + 2 * at + (filter + 1) % 2 * lanes;
    };

    constexpr std::size_t block = has_32_registers ? 2 : 1;
    for_each_block<block>({first, end - first}, [&]<std::size_t Size>(std::size_t line) {
      for (std::size_t x = 0; x < width_; x += lanes) {
        Batch<T> sums[Size][filters];
        filter_pixels(taps, tile_.staged + (line - first_staged) * pitch + x, pitch, sums);
#pragma GCC unroll 36
        for (std::size_t k = 0; k < Size * filters; ++k) {
          sums[k % Size][k / Size].store_aligned(cell(k / Size, x, line + k % Size));
        }
      }
    });

    // The mirror image of a row under a kernel lies under the same kernel.
    const auto reflect = [&](std::size_t line) {
      const simd::Doubles mirrored =
          simd::border_index(static_cast<double>(rows.position(line)),
                             static_cast<double>(tile_.image_rows), Border::symmetric);
      const std::size_t source = rows.before(static_cast<std::ptrdiff_t>(mirrored.first()));
      for (std::size_t x = 0; x < width_; x += lanes) {
#pragma GCC unroll 9
        for (std::size_t f = 0; f < filters; ++f) {
          Batch<T>::load_aligned(cell(f, x, source)).store_aligned(cell(f, x, line));
        }
      }
    };
    for (std::size_t line = unused; line < first; ++line) reflect(line);
    for (std::size_t line = end; line < rows.count - unused; ++line) reflect(line);
  }

  template <Pass Which>
  [[gnu::noinline]] void vertical_pass(std::size_t orientation, const T* values) const {
    constexpr std::size_t parts = Which == Pass::real_plane ? 1 : 2;
    const Maps maps = maps_;
    const std::size_t radius = scale_.down.radius, stride = tile_.rows.phases;
    const std::size_t lines = tile_.rows.count, width = width_;
    const ColumnTaps<T> taps{scale_.down.taps + orientation * (radius + 1) * 3, radius};
    const Batch<T> mean(scale_.mean_responses[orientation]);
    const T* centre = values + tile_.reach * parts * lanes;
    T* blur = tile_.blur;
    float* own = maps.corner + orientation * maps.map_step;
    const std::size_t to_partner = (maps.orientations - 2 * orientation) * maps.map_step;

    constexpr std::size_t block = has_32_registers ? 4 : 2;
    for_each_block<block>({0, maps.rows}, [&]<std::size_t Size>(std::size_t y) {
      for (std::size_t x = 0; x < width; x += lanes) {
        const std::size_t count = std::min(lanes, maps.columns - x);
        ColumnSums<T> sums[Size];
        filter_columns<Which>(taps, centre + (x * lines + y * stride * lanes) * parts, stride,
                              sums);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Size; ++i) {
          const auto& [cosine, sine] = sums[i];
          T* blurred = blur + (y + i) * width + x;
          float* out = own + (y + i) * maps.row_step + x;
          if constexpr (Which == Pass::real_plane) cosine[1].store_aligned(blurred);
          const Batch<T> real = xsimd::fnma(mean, Batch<T>::load_aligned(blurred), cosine[0]);
          if constexpr (Which == Pass::complex) {
            store_amplitude(real - sine[1], cosine[1] + sine[0], maps.restore, out, count);
            store_amplitude(real + sine[1], cosine[1] - sine[0], maps.restore, out + to_partner,
                            count);
          } else if constexpr (Which == Pass::real_taps) {
            store_amplitude(real, cosine[1], maps.restore, out, count);
          } else if (maps.orientations % 2 == 0) {  // else none lies at a right angle
            store_amplitude(real, sine[0], maps.restore, out, count);
          }
        }
      }
    });
  }

  const SeparableScale<T>& scale_;
  const SeparableTile<T>& tile_;
  const Maps& maps_;
  std::size_t width_;
};

template <class T>
void filter(const SeparableScale<T>& scale, const SeparableTile<T>& tile, const Maps& maps) {
  Passes<T>(scale, tile, maps).run();
}

}  // namespace

template <class T>
template <InstructionSet>
const SeparableKernels<T>& SeparableKernels<T>::on() {
  static constexpr SeparableKernels table{gabor::filter<T>};
  return table;
}

template const SeparableKernels<float>& SeparableKernels<float>::on<simd::target>();
template const SeparableKernels<double>& SeparableKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
