// Each interpolant along one axis: which samples it reads, and how it blends them. Only kernels
// include this.
#pragma once

#include <cstddef>

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

struct LinearTaps {
  static constexpr std::size_t count = 2;
  Doubles first, share;

  LinearTaps() = default;
  // Rounding can make the share 1, with which a blend could pass the second value.
  [[gnu::always_inline]] explicit LinearTaps(Doubles position)
      : first(xsimd::floor(position)), share(xsimd::min(position - first, Doubles(1 - 0x1p-53))) {}

  [[gnu::always_inline]] Doubles blend(const Doubles* samples) const {
    const Doubles a = samples[0], b = samples[1], rise = b - a;
    const Doubles between = xsimd::select(xsimd::abs(rise) < __builtin_inf(), share * rise + a, a + b);
    return xsimd::select(share == 0.0, a, between);
  }
};

template <std::size_t Count>
struct WeightedTaps {
  static constexpr std::size_t count = Count;
  Doubles first, weights[count];

  [[gnu::always_inline]] Doubles blend(const Doubles* samples) const {
    Doubles sum = weights[0] * samples[0];
    for (std::size_t tap = 1; tap < count; ++tap) sum += weights[tap] * samples[tap];
    return sum;
  }
};

// Keys 1981, with a = -1/2.
struct CatmullRomTaps : WeightedTaps<4> {
  CatmullRomTaps() = default;
  [[gnu::always_inline]] explicit CatmullRomTaps(Doubles position) {
    const Doubles whole = xsimd::floor(position), t = position - whole, u = 1.0 - t;
    const Doubles bulge = 0.5 * t * u;
    first = whole - 1.0;
    weights[0] = -bulge * u;
    weights[1] = u + bulge * (2.0 - 3.0 * t);
    weights[2] = t + bulge * (2.0 - 3.0 * u);
    weights[3] = -bulge * t;
  }
};

// The weights come from de Boor's recurrence, one degree at a time.
template <std::size_t Degree>
struct SplineTaps : WeightedTaps<Degree + 1> {
  SplineTaps() = default;
  [[gnu::always_inline]] explicit SplineTaps(Doubles position) {
    const Doubles start = position - 0.5 * (Degree - 1);
    this->first = xsimd::floor(start);
    const Doubles t = start - this->first;
    Doubles* const w = this->weights;
    w[0] = Doubles(1.0);
#pragma GCC unroll 5
    for (std::size_t degree = 1; degree <= Degree; ++degree) {
      Doubles carried(0.0);
#pragma GCC unroll 5
      for (std::size_t k = 0; k < degree; ++k) {
        const Doubles kept = w[k] * (static_cast<double>(k + 1) - t) * (1.0 / static_cast<double>(degree));
        const Doubles passed = w[k] - kept;
        w[k] = carried + kept;
        carried = passed;
      }
      w[degree] = carried;
    }
  }
};

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
