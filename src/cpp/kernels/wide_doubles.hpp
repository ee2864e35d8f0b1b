// Non-negative numbers as mantissa * 2^exponent, which cannot underflow. Only kernels include this.
//
// The exponent is a whole number held in a double. Zero has mantissa 0 and a hugely negative
// exponent; any other mantissa is at least 1.
#pragma once

#include <numbers>

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Below every real exponent, yet finite, so that a difference of two is never NaN.
constexpr double zero_exponent = -1e300;

struct Wide {
  Doubles mantissa, exponent;

  // A row is `stride` mantissas and then `stride` exponents.
  static Wide load(const double* row, std::size_t stride) {
    return {Doubles::load_aligned(row), Doubles::load_aligned(row + stride)};
  }
  static Wide broadcast(const double* row, std::size_t stride) {
    return {Doubles(row[0]), Doubles(row[stride])};
  }
  void store(double* row, std::size_t stride) const {
    mantissa.store_aligned(row);
    exponent.store_aligned(row + stride);
  }
};

// value * 2^exponent for a whole exponent below 1024. Under 2^-1022, the power may count as 0.
inline Doubles scaled(Doubles value, Doubles exponent) {
#ifdef __AVX512F__
  return _mm512_maskz_scalef_pd(0xFF, value, exponent);
#else
  // Adding 2^52 leaves a whole number in the lowest bits.
  const Doubles biased = xsimd::max(exponent, Doubles(-1023.0)) + (0x1p52 + 1023);
  return value * xsimd::bitwise_cast<double>(xsimd::bitwise_cast<std::uint64_t>(biased) << 52);
#endif
}

// value * 2^exponent with its mantissa in [1, 2). The value is 0, or normal and positive.
inline Wide normalised(Doubles value, Doubles exponent) {
  const auto bits = xsimd::bitwise_cast<std::uint64_t>(value);
  const Doubles own = (xsimd::bitwise_cast<double>(bits >> 52) | Doubles(0x1p52)) - (0x1p52 + 1023);
  const Doubles fraction = xsimd::bitwise_cast<double>(bits & ((std::uint64_t{1} << 52U) - 1));
  const auto positive = value > 0.0;
  return {xsimd::select(positive, fraction | Doubles(1.0), Doubles(0.0)),
          xsimd::select(positive, exponent + own, Doubles(zero_exponent))};
}

inline Doubles log2(Wide number) {
  return xsimd::fma(xsimd::log(number.mantissa), Doubles(std::numbers::log2e), number.exponent);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
