#include "kernels/gabor_response.hpp"

#include "kernels/gabor_output.hpp"
#include "kernels/gabor_passes.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t pixel_block = 4;

template <class T>
[[gnu::flatten]] void separable(const ResponseTile<T>& whole, const PixelTaps<T>& row_taps,
                                const ColumnTaps<T>& column_taps, T* plane) {
  constexpr std::size_t lanes = Batch<T>::size;
  // Copies, which no store can change.
  const ResponseTile<T> tile = whole;
  const PixelTaps<T> across = row_taps;
  const ColumnTaps<T> down = column_taps;
  const std::size_t lines = tile.rows + 2 * down.radius;
  const auto cell = [&](std::size_t line, std::size_t x) {
    return plane + 2 * (x * lines + line * lanes);
  };
  for_each_block<pixel_block>({0, lines}, [&]<std::size_t Size>(std::size_t line) {
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      Batch<T> sums[Size][2];
      filter_pixels(across, tile.staged + line * tile.pitch + x, tile.pitch, sums);
#pragma GCC unroll 16
      for (std::size_t k = 0; k < 2 * Size; ++k) {
        sums[k / 2][k % 2].store_aligned(cell(line, x) + k * lanes);
      }
    }
  });
  constexpr std::size_t block = has_32_registers ? 4 : 2;
  for_each_block<block>({0, tile.rows}, [&]<std::size_t Size>(std::size_t y) {
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      ColumnSums<T> sums[Size];
      filter_columns<Pass::complex>(down, cell(y + down.radius, x), 1, sums);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Size; ++i) {
        const auto& [cosine, sine] = sums[i];
        store_response(tile, y + i, x, cosine[0] - sine[1], cosine[1] + sine[0]);
      }
    }
  });
}

template <class T>
[[gnu::flatten]] void dense(const ResponseTile<T>& whole, const PixelTaps<T>& taps) {
  const ResponseTile<T> tile = whole;
  for_each_block<pixel_block>({0, tile.rows}, [&]<std::size_t Size>(std::size_t y) {
    for (std::size_t x = 0; x < tile.columns; x += Batch<T>::size) {
      Batch<T> sums[Size][2];
      filter_pixels(taps, tile.staged + y * tile.pitch + x, tile.pitch, sums);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Size; ++i) store_response(tile, y + i, x, sums[i][0], sums[i][1]);
    }
  });
}

template <class T>
void spread(const T* line, const T* weights, std::size_t taps, T* out, std::size_t size) {
  simd::for_each_batch<T>(size, [&](std::size_t x, std::size_t count) {
    Batch<T> sum = simd::load_first(out + x, count, out[x]);
    if (xsimd::all(xsimd::isnan(sum))) return;
    for (std::size_t t = 0; t < taps; ++t) {
      if (weights[t] != 0) sum += Batch<T>::load_unaligned(line + x + taps - 1 - t) * weights[t];
    }
    simd::store_first(sum, out + x, count);
  });
}

}  // namespace

template <class T>
template <InstructionSet>
const ResponseKernels<T>& ResponseKernels<T>::on() {
  static constexpr ResponseKernels table{gabor::separable<T>, gabor::dense<T>, gabor::spread<T>};
  return table;
}

template const ResponseKernels<float>& ResponseKernels<float>::on<simd::target>();
template const ResponseKernels<double>& ResponseKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
