// phi(r) from r^2, for each basis. Only kernel source files include it.
//
// The logarithm and the exponential are long chains of dependent steps, so each step is taken on
// several vectors at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "facsfast/rbf.hpp"
#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Replaces each x by the polynomial with these coefficients, highest first.
template <std::size_t N, std::size_t Terms>
[[gnu::always_inline]] inline void horner(Doubles (&x)[N], const double (&coefficients)[Terms]) {
  Doubles sum[N];
  for (Doubles& one : sum) one = Doubles(coefficients[0]);
#pragma GCC unroll 16
  for (std::size_t k = 1; k < Terms; ++k) {
    for (std::size_t v = 0; v < N; ++v) sum[v] = xsimd::fma(sum[v], x[v], Doubles(coefficients[k]));
  }
  for (std::size_t v = 0; v < N; ++v) x[v] = sum[v];
}

// x log(x) / 2, within 3 ulp. The logarithm of zero comes out near -709, so it needs no branch.
template <std::size_t N>
[[gnu::always_inline]] inline void thin_plate(Doubles (&x)[N]) {
  using Bits = Batch<std::uint64_t>;
  constexpr std::uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t fraction = 0x000fffffffffffff, two_to_52 = 0x4330000000000000;
  // log(m) / 2 = atanh s = s p(s^2); p interpolates at Chebyshev nodes.
  constexpr double p[] = {0.14616576421644387 / 2, 0.15331711346672997 / 2,
                          0.18182889433757515 / 2, 0.22222211130560726 / 2,
                          0.28571428626001427 / 2, 0.3999999999989945 / 2,
                          0.666666666666667 / 2,   1};
  Doubles s[N], series[N], exponent[N];
  for (std::size_t v = 0; v < N; ++v) {
    // x = 2^exponent m, with m in [sqrt(1/2), sqrt(2)).
    const Bits bits = xsimd::bitwise_cast<std::uint64_t>(x[v]) + Bits(one - root_half);
    const Doubles m = xsimd::bitwise_cast<double>((bits & Bits(fraction)) + Bits(root_half));
    s[v] = (m - 1.0) / (m + 1.0);
    exponent[v] = xsimd::bitwise_cast<double>((bits >> 52) | Bits(two_to_52)) - (0x1p52 + 1023);
  }
  for (std::size_t v = 0; v < N; ++v) series[v] = s[v] * s[v];
  horner(series, p);
  for (std::size_t v = 0; v < N; ++v) {
    x[v] *= xsimd::fma(s[v], series[v], exponent[v] * (0.6931471805599453 / 2));
  }
}

// exp(-x) for x >= 0, within 1 ulp. Below 1e-130 it gives 0, so that no product of two is
// subnormal, which is slow.
template <std::size_t N>
[[gnu::always_inline]] inline void decay(Doubles (&x)[N]) {
  constexpr double whole = 0x1.8p52;  // adding it leaves the nearest whole number in the low bits
  constexpr double log2_high = 0x1.62e42feep-1, log2_low = 0x1.a39ef35793c76p-33;
  constexpr double taylor[] = {1 / 6227020800.0,
                               1 / 479001600.0,
                               1 / 39916800.0,
                               1 / 3628800.0,
                               1 / 362880.0,
                               1 / 40320.0,
                               1 / 5040.0,
                               1 / 720.0,
                               1 / 120.0,
                               1 / 24.0,
                               1 / 6.0,
                               1 / 2.0,
                               1,
                               1};
  Doubles power[N], rest[N];
  for (std::size_t v = 0; v < N; ++v) {
    power[v] = xsimd::fma(x[v], Doubles(-1.4426950408889634), Doubles(whole));
    const Doubles halvings = whole - power[v];
    rest[v] =
        xsimd::fma(halvings, Doubles(log2_low), xsimd::fms(halvings, Doubles(log2_high), x[v]));
  }
  horner(rest, taylor);
  for (std::size_t v = 0; v < N; ++v) {
    const auto bits = xsimd::bitwise_cast<std::uint64_t>(rest[v]) +
                      (xsimd::bitwise_cast<std::uint64_t>(power[v]) << 52);
    x[v] = xsimd::select(x[v] < 299.0, xsimd::bitwise_cast<double>(bits), Doubles(0.0));
  }
}

template <RbfBasis Basis, std::size_t N>
[[gnu::always_inline]] inline void phi(Doubles (&squares)[N]) {
  for (Doubles& x : squares) {
    if constexpr (Basis == RbfBasis::linear) x = -xsimd::sqrt(x);
    if constexpr (Basis == RbfBasis::cubic) x *= xsimd::sqrt(x);
    if constexpr (Basis == RbfBasis::quintic) x = -x * x * xsimd::sqrt(x);
    if constexpr (Basis == RbfBasis::multiquadric) x = -xsimd::sqrt(x + 1.0);
    if constexpr (Basis == RbfBasis::inverse_multiquadric) x = 1.0 / xsimd::sqrt(x + 1.0);
    if constexpr (Basis == RbfBasis::inverse_quadratic) x = 1.0 / (x + 1.0);
    if constexpr (Basis == RbfBasis::exponential) x = xsimd::sqrt(x);
  }
  if constexpr (Basis == RbfBasis::thin_plate) thin_plate(squares);
  if constexpr (Basis == RbfBasis::exponential || Basis == RbfBasis::gaussian) decay(squares);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
