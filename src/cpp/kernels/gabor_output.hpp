// Writes a bank's maps, and one filter's response. Only kernel source files include it.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/gabor_tile.hpp"
#include "kernels/simd.hpp"

namespace facsfast::gabor {
inline namespace FACSFAST_TARGET {

// sqrt(square) * factor, within 3e-7, without the divider: for loops that do little else.
template <class T>
[[gnu::always_inline]] inline simd::Batch<T> scaled_root(simd::Batch<T> square, T factor) {
  constexpr bool pays =
      simd::target == InstructionSet::avx2 || simd::target == InstructionSet::avx512;
  if constexpr (pays && sizeof(T) == sizeof(float)) {
    const simd::Floats inverse = xsimd::rsqrt(square + 1e-37F), root = square * inverse;
    return root *
           xsimd::fnma(root * inverse, simd::Floats(factor / 2), simd::Floats(1.5F * factor));
  }
  return xsimd::sqrt(square) * factor;
}

// Stores the first `count` lanes of |real + i imaginary| * restore.
template <bool SpareDivider = false, class T>
[[gnu::always_inline]] inline void store_amplitude(simd::Batch<T> real, simd::Batch<T> imaginary,
                                                   float restore, float* out, std::size_t count) {
  const simd::Batch<T> square = xsimd::fma(real, real, imaginary * imaginary);
  const simd::Batch<T> amplitude =
      SpareDivider ? scaled_root(square, T{restore}) : xsimd::sqrt(square) * T{restore};
  if constexpr (sizeof(T) == sizeof(float)) {
    simd::store_first(amplitude, out, count);
  } else {
    alignas(simd::Batch<T>) T wide[simd::Batch<T>::size];
    amplitude.store_aligned(wide);
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<float>(wide[i]);
  }
}

template <class T>
[[gnu::always_inline]] inline void store_response(const ResponseTile<T>& tile, std::size_t y,
                                                  std::size_t x, simd::Batch<T> re,
                                                  simd::Batch<T> im) {
  const std::size_t at = y * tile.row_step + x,
                    count = std::min(simd::Batch<T>::size, tile.columns - x);
  const auto [cosine, sine] = tile.factor;
  simd::store_first(re * cosine + tile.constant[0] - im * sine, tile.real + at, count);
  simd::store_first(im * cosine + tile.constant[1] + re * sine, tile.imaginary + at, count);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::gabor
