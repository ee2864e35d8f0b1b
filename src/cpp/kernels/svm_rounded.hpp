// Samples as 16-bit integers, and the distances between them. Only kernel source files include it.
#pragma once

#include "kernels/simd.hpp"
#include "kernels/svm_panels.hpp"

#ifdef __SSE2__
namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Each lane's two products, summed. xsimd has no such operation.
[[gnu::always_inline]] inline Ints multiply_pairs(Ints a, Ints b) {
#if defined(__AVX512F__)
  return _mm512_madd_epi16(a, b);
#elif defined(__AVX2__)
  return _mm256_madd_epi16(a, b);
#else
  return _mm_madd_epi16(a, b);
#endif
}

struct RoundedDistance {
  [[gnu::always_inline]] static Floats add(Floats x, Floats v, Floats sum) {
    const auto bits = [](Floats value) { return xsimd::bitwise_cast<std::int32_t>(value); };
    return xsimd::bitwise_cast<float>(bits(sum) + multiply_pairs(bits(x), bits(v)));
  }

  // `row` and `columns` point at their steps; the columns' squared lengths are `next` further on.
  [[gnu::always_inline]] static Floats finish(Floats sum, const float* row, const float* columns,
                                              std::size_t next) {
    return xsimd::nearbyint(xsimd::fma(-2 * row[0] * Floats::load_aligned(columns),
                                       xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(sum)),
                                       row[1] + Floats::load_aligned(columns + next)));
  }
};

#ifdef __AVX512F__
// One instruction for both steps, which all but the first CPUs with AVX-512 have.
struct FusedRoundedDistance : RoundedDistance {
  [[gnu::always_inline]] static Floats add(Floats x, Floats v, Floats sum) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.data) : "v"(x.data), "v"(v.data));
    return sum;
  }
};
#endif

[[gnu::flatten]] inline float round_pass(const float* values, const float* next,
                                         const float* centre, const float* dither,
                                         std::size_t length, float unit, float* rounded) {
  constexpr std::size_t lanes = Floats::size;
  alignas(Floats) float centred[rounded_features];
  Floats squares(0.0F), peak(0.0F);
  for_each_batch<float>(length, [&](std::size_t f, std::size_t count) {
    __builtin_prefetch(next + f);
    const Floats value = load_first(values + f, count) - load_first(centre + f, count) -
                         load_first(dither + f, count);
    value.store_aligned(centred + f);
    squares = xsimd::fma(value, value, squares);
    peak = xsimd::max(peak, xsimd::abs(value));
  });
  for (std::size_t f = length; f < rounded_features; ++f) centred[f] = 0;

  // Rounding adds at most 8 to the length, whose square must stay below 2^31.
  const float by_length = __builtin_sqrtf(xsimd::reduce_add(squares)) / 46'300;
  const float by_peak = xsimd::reduce_max(peak) / 32'760 + 1e-30F;
  const float step = by_length < by_peak ? by_peak : by_length;  // NaN passes through
  const Floats scale(1 / step);
  Ints squared_length(0);
  for (std::size_t f = 0; f < rounded_pairs; f += lanes) {
    const auto whole = [&](std::size_t at) {
      return xsimd::nearbyint_as_int(scale * Floats::load_aligned(centred + at));
    };
    const Ints pairs = (whole(f) & Ints(0xffff)) | (whole(rounded_pairs + f) << 16);
    xsimd::bitwise_cast<float>(pairs).store_aligned(rounded + f);
    squared_length += multiply_pairs(pairs, pairs);
  }
  const float units = rounded[rounded_pairs] = step / unit;
  rounded[rounded_pairs + 1] = units * units * xsimd::reduce_add(xsimd::to_float(squared_length));
  return units;
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
#endif
