// Writes a bank's maps. Only kernel source files include it.
#pragma once

#include <cstddef>

#include "kernels/simd.hpp"

namespace facsfast::gabor {
inline namespace FACSFAST_TARGET {

// Stores the first `count` lanes of |real + i imaginary| * restore.
template <class T>
[[gnu::always_inline]] inline void store_amplitude(simd::Batch<T> real, simd::Batch<T> imaginary,
                                                   float restore, float* out, std::size_t count) {
  const simd::Batch<T> amplitude =
      xsimd::sqrt(xsimd::fma(real, real, imaginary * imaginary)) * T{restore};
  if constexpr (sizeof(T) == sizeof(float)) {
    simd::store_first(amplitude, out, count);
  } else {
    alignas(simd::Batch<T>) T wide[simd::Batch<T>::size];
    amplitude.store_aligned(wide);
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<float>(wide[i]);
  }
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::gabor
