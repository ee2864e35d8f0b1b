#include "kernels/hmm_mixture.hpp"

#include <bit>
#include <limits>

#include "kernels/transpose.hpp"
#include "kernels/vector_tiles.hpp"
#include "kernels/wide_doubles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using simd::Wide;
constexpr std::size_t lanes = Doubles::size;

// The polynomial through 2^x at the 11 Chebyshev nodes of [-1/2, 1/2].
constexpr double coefficients[]{1.0,
                                0.69314718055995,
                                0.24022650695910097,
                                0.05550410866444772,
                                0.009618129107606888,
                                0.0013333558230164974,
                                0.0001540353044173605,
                                1.5252657260200837e-05,
                                1.321544258792169e-06,
                                1.0208690299958306e-07,
                                7.072585949269224e-09};

// `Terms` terms of that polynomial from `First` on, over x^First, as a tree that is short to wait
// for.
template <int First, int Terms>
Doubles series(Doubles x) {
  if constexpr (Terms == 1) {
    return Doubles(coefficients[First]);
  } else {
    constexpr int low = static_cast<int>(std::bit_floor(unsigned{Terms - 1}));
    Doubles power = x;
    for (int reached = 1; reached < low; reached *= 2) power *= power;
    return xsimd::fma(series<First + low, Terms - low>(x), power, series<First, low>(x));
  }
}

// 2^x for x <= 1, within 1e-15 of its value, or 0 if that underflows.
Doubles exp2(Doubles x) {
  // Adding this leaves no bits for a fraction, and a power's biased exponent in the lowest ones.
  constexpr double rounder = 0x1p52 + 1023;
  x = xsimd::max(x, Doubles(-1023.0));
  const Doubles biased = x + rounder;
  return series<0, 11>(x - (biased - rounder)) *
         xsimd::bitwise_cast<double>(xsimd::bitwise_cast<std::uint64_t>(biased) << 52);
}

// Each state's mantissa, no less than `least`, from its components' shares. Lanes past the last
// state read other components. They stay finite, and no state takes from them.
void add_shares(const MixtureLayout& layout, const double* shares, std::size_t frames, double least,
                double* emissions) {
  for (std::size_t s = 0; s < layout.states; s += lanes) {
    simd::for_each_tile<4>(frames, [&]<std::size_t height>(std::size_t first) {
      const auto [states, mixtures, stride, packed_stride] = layout;
      Doubles sums[height] = {};
      for (std::size_t m = 0; m < mixtures; ++m) {
        for (std::size_t t = 0; t < height; ++t) {
          sums[t] += Doubles::load_unaligned(shares + (first + t) * packed_stride + m * states + s);
        }
      }
      for (std::size_t t = 0; t < height; ++t) {
        xsimd::max(sums[t], Doubles(least)).store_aligned(emissions + 2 * (first + t) * stride + s);
      }
    });
  }
}

// Stores go up through memory, so that each overwrites the idle lanes of the one before.
[[gnu::flatten]] void wide_emissions(const MixtureLayout& layout, const double* logarithms,
                                     std::size_t frames, double* emissions, double* shares) {
  const auto [states, mixtures, stride, packed_stride] = layout;
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t s = 0; s < states; s += lanes) {
      const double* first = logarithms + t * packed_stride + s;
      Doubles top(simd::zero_exponent);
      for (std::size_t m = 0; m < mixtures; ++m) {
        top = xsimd::max(top, Doubles::load_unaligned(first + m * states));
      }
      xsimd::floor(top).store_aligned(emissions + (2 * t + 1) * stride + s);
    }
  }
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t m = 0; m < mixtures; ++m) {
      for (std::size_t s = 0; s < states; s += lanes) {
        const std::size_t at = t * packed_stride + m * states + s;
        const Doubles top = Doubles::load_aligned(emissions + (2 * t + 1) * stride + s);
        exp2(Doubles::load_unaligned(logarithms + at) - top).store_unaligned(shares + at);
      }
    }
  }
  add_shares(layout, shares, frames, 1, emissions);
}

// The whole part of the largest of each row's first `count` values.
void find_tops(const double* rows, std::size_t stride, std::size_t count, std::size_t frames,
               double* tops) {
  alignas(Doubles) constexpr double lane_numbers[]{0, 1, 2, 3, 4, 5, 6, 7};
  const std::size_t last = (count - 1) / lanes * lanes;
  const auto real = Doubles::load_aligned(lane_numbers) < static_cast<double>(count - last);
  for (std::size_t first = 0; first < frames; first += lanes) {
    const auto largest = [&](std::size_t t) {
      const double* row = rows + (first + t < frames ? first + t : first) * stride;
      Doubles top =
          xsimd::select(real, Doubles::load_aligned(row + last), Doubles(simd::zero_exponent));
      for (std::size_t i = 0; i < last; i += lanes) {
        top = xsimd::max(top, Doubles::load_aligned(row + i));
      }
      return top;
    };
    Doubles top(simd::zero_exponent);
    simd::transpose_between<double>(
        largest, [&](std::size_t, Doubles column) { top = xsimd::max(top, column); });
    xsimd::floor(top).store_aligned(tops + first);
  }
}

[[gnu::flatten]] void scaled_emissions(const MixtureLayout& layout, const double* logarithms,
                                       std::size_t frames, double* emissions, double* shares,
                                       double* tops) {
  const auto [states, mixtures, stride, packed_stride] = layout;
  find_tops(logarithms, packed_stride, states * mixtures, frames, tops);
  double* terms = mixtures == 1 ? emissions : shares;
  const std::size_t spacing = mixtures == 1 ? 2 * stride : packed_stride;
  for (std::size_t i = 0; i < states * mixtures; i += lanes) {
    for (std::size_t t = 0; t < frames; ++t) {
      const Doubles below = Doubles::load_aligned(logarithms + t * packed_stride + i) - tops[t];
      // Only idle lanes can be above 1.
      exp2(xsimd::min(below, Doubles(1.0))).store_aligned(terms + t * spacing + i);
    }
  }
  if (mixtures > 1) add_shares(layout, shares, frames, 0, emissions);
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

// Its stores overlap like those of wide_emissions().
[[gnu::flatten]] void apportion_posteriors(const MixtureLayout& layout, const double* posteriors,
                                           double* emissions, const double* shares,
                                           std::size_t frames, double* responsibilities) {
  const auto [states, mixtures, stride, packed_stride] = layout;
  constexpr double least = std::numeric_limits<double>::min();
  for (std::size_t s = 0; s < states; s += lanes) {
    for (std::size_t t = 0; t < frames; ++t) {
      double* emission = emissions + 2 * t * stride + s;
      (Doubles::load_aligned(posteriors + t * stride + s) /
       xsimd::max(Doubles::load_aligned(emission), Doubles(least)))
          .store_aligned(emission);
    }
  }
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t m = 0; m < mixtures; ++m) {
      for (std::size_t s = 0; s < states; s += lanes) {
        const std::size_t at = t * packed_stride + m * states + s;
        (Doubles::load_aligned(emissions + 2 * t * stride + s) *
         Doubles::load_unaligned(shares + at))
            .store_unaligned(responsibilities + at);
      }
    }
  }
}

}  // namespace

template <>
const HmmMixtureKernels& HmmMixtureKernels::on<simd::target>() {
  static constexpr HmmMixtureKernels table{wide_emissions, scaled_emissions, take_logarithms,
                                           temper_emissions, apportion_posteriors};
  return table;
}

}  // namespace facsfast
