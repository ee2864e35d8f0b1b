// What an SVM kernel sums over the features. Only kernel source files include it.
#pragma once

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// A tile's sums and operands must fit the registers: 32 on AVX-512 and NEON, 16 elsewhere.
constexpr bool many_registers = target == InstructionSet::avx512 || target == InstructionSet::neon;

struct Product {
  template <class B>
  [[gnu::always_inline]] static B add(B x, B v, B sum) {
    return xsimd::fma(x, v, sum);
  }
};

struct SquaredDistance {
  template <class B>
  [[gnu::always_inline]] static B add(B x, B v, B sum) {
    return xsimd::fma(x - v, x - v, sum);
  }
};

[[gnu::always_inline]] inline Doubles load_doubles(const double* values) {
  return Doubles::load_unaligned(values);
}

// xsimd's converting load goes through memory.
[[gnu::always_inline]] inline Doubles load_doubles(const float* values) {
#if defined(__AVX512F__)
  return _mm512_cvtps_pd(_mm256_loadu_ps(values));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm_loadu_ps(values));
#else
  return {static_cast<double>(values[0]), static_cast<double>(values[1])};
#endif
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
