#include "kernels/hmm_mixture.hpp"

#include <bit>
#include <numbers>

#include "kernels/wide_doubles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using simd::Wide;
constexpr std::size_t lanes = Doubles::size;

// Of 2^x = exp(x ln 2).
template <int Power>
constexpr double taylor = taylor<Power - 1> * std::numbers::ln2 / Power;
template <>
constexpr double taylor<0> = 1;

// `Terms` terms of that series from `First` on, over x^First, as a tree that is short to wait for.
template <int First, int Terms>
Doubles series(Doubles x) {
  if constexpr (Terms == 1) {
    return Doubles(taylor<First>);
  } else {
    constexpr int low = static_cast<int>(std::bit_floor(unsigned{Terms - 1}));
    Doubles power = x;
    for (int reached = 1; reached < low; reached *= 2) power *= power;
    return xsimd::fma(series<First + low, Terms - low>(x), power, series<First, low>(x));
  }
}

// 2^x for x <= 1, within 1e-15 of its value, or 0 if that underflows.
Doubles exp2(Doubles x) {
  constexpr double rounder = 0x1.8p52;  // adding it leaves no bits for a fraction
  x = xsimd::max(x, Doubles(-1100.0));
  const Doubles whole = (x + rounder) - rounder;
  return simd::scaled(series<0, 13>(x - whole), whole);
}

// Lanes past the last state read other components. They stay finite, and no state takes from them.
[[gnu::flatten]] void mix_components(const MixtureLayout& layout, const double* logarithms,
                                     std::size_t frames, double* emissions, double* shares) {
  const auto [states, mixtures, stride, packed_stride] = layout;
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t s = 0; s < states; s += lanes) {
      const double* first = logarithms + t * packed_stride + s;
      Doubles top(simd::zero_exponent), sum(0.0);
      for (std::size_t m = 0; m < mixtures; ++m) {
        top = xsimd::max(top, Doubles::load_unaligned(first + m * states));
      }
      top = xsimd::floor(top);
      for (std::size_t m = 0; m < mixtures; ++m) {
        const Doubles term = exp2(Doubles::load_unaligned(first + m * states) - top);
        if (shares != nullptr) term.store_aligned(shares + (t * mixtures + m) * stride + s);
        sum += term;
      }
      Wide{xsimd::max(sum, Doubles(1.0)), top}.store(emissions + 2 * t * stride + s, stride);
    }
  }
}

[[gnu::flatten]] void take_logarithms(const MixtureLayout& layout, const double* emissions,
                                      std::size_t frames, double* logarithms) {
  const std::size_t states = layout.states, stride = layout.stride;
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t s = 0; s < states; s += lanes) {
      simd::log2(Wide::load(emissions + 2 * t * stride + s, stride))
          .store_aligned(logarithms + t * stride + s);
    }
  }
}

[[gnu::flatten]] void temper_emissions(const MixtureLayout& layout, const double* fractions,
                                       std::size_t frames, double* emissions) {
  for (std::size_t t = 0; t < frames; ++t) {
    if (fractions[t] == 1) continue;
    for (std::size_t s = 0; s < layout.states; s += lanes) {
      double* row = emissions + 2 * t * layout.stride + s;
      const Doubles logarithm = simd::log2(Wide::load(row, layout.stride)) * fractions[t];
      const Doubles whole = xsimd::floor(logarithm);
      // Fused with the product above, the difference could leave [0, 1).
      const Doubles rest = xsimd::clip(logarithm - whole, Doubles(0.0), Doubles(1.0));
      Wide{exp2(rest), whole}.store(row, layout.stride);
    }
  }
}

// Stores go up through memory, so that each overwrites the idle lanes of the one before.
[[gnu::flatten]] void apportion_posteriors(const MixtureLayout& layout, const double* posteriors,
                                           const double* emissions, const double* shares,
                                           std::size_t frames, double* responsibilities) {
  const auto [states, mixtures, stride, packed_stride] = layout;
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t m = 0; m < mixtures; ++m) {
      for (std::size_t s = 0; s < states; s += lanes) {
        const Doubles value = Doubles::load_aligned(posteriors + t * stride + s) *
                              Doubles::load_aligned(shares + (t * mixtures + m) * stride + s) /
                              Doubles::load_aligned(emissions + 2 * t * stride + s);
        value.store_unaligned(responsibilities + t * packed_stride + m * states + s);
      }
    }
  }
}

}  // namespace

template <>
const HmmMixtureKernels& HmmMixtureKernels::on<simd::target>() {
  static constexpr HmmMixtureKernels table{mix_components, take_logarithms, temper_emissions,
                                           apportion_posteriors};
  return table;
}

}  // namespace facsfast
