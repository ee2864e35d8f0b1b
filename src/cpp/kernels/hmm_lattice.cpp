#include "kernels/hmm_lattice.hpp"

#include "kernels/wide_doubles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using simd::Wide;
constexpr std::size_t lanes = Doubles::size;

// Brings a row's largest exponent back to 0 once it strays, and returns what was taken out. After
// one wild outlier, later frames would otherwise be lost in its rounding. Being rare, the branch
// keeps the maximum out of the chain of dependencies from frame to frame.
double recentre(double* exponents, std::size_t states) {
  double top = exponents[0];
  for (std::size_t i = 1; i < states; ++i) top = exponents[i] > top ? exponents[i] : top;
  if (top > -4096 && top < 4096) [[likely]] {
    return 0;
  }
  for (std::size_t i = 0; i < states; ++i) exponents[i] -= top;
  return top;
}

[[gnu::flatten]] void widen_rows(const double* probabilities, std::size_t rows, std::size_t stride,
                                 double fraction, double* wide) {
  constexpr double lift = 0x1p1000;  // makes subnormal probabilities normal
  alignas(Doubles) constexpr double lane_numbers[]{0, 1, 2, 3, 4, 5, 6, 7};
  const Doubles stay((1 - fraction) * lift), move(fraction * lift);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < stride; j += lanes) {
      const auto diagonal = Doubles::load_aligned(lane_numbers) ==
                            Doubles(static_cast<double>(i) - static_cast<double>(j));
      const Doubles blend = xsimd::fma(Doubles::load_aligned(probabilities + i * stride + j), move,
                                       xsimd::select(diagonal, stay, Doubles(0.0)));
      simd::normalised(blend, Doubles(-1000.0)).store(wide + 2 * i * stride + j, stride);
    }
  }
}

// One vector of previous x transitions. Each lane is scaled by its own largest term.
Wide predict(const double* previous, const double* columns, std::size_t states,
             std::size_t stride) {
  Doubles top(simd::zero_exponent), sum(0.0);
  for (std::size_t i = 0; i < states; ++i) {
    top = xsimd::max(top, Wide::broadcast(previous + i, stride).exponent +
                              Wide::load(columns + 2 * i * stride, stride).exponent);
  }
  for (std::size_t i = 0; i < states; ++i) {
    const Wide from = Wide::broadcast(previous + i, stride);
    const Wide move = Wide::load(columns + 2 * i * stride, stride);
    sum = xsimd::fma(from.mantissa * move.mantissa,
                     simd::power_of_two(from.exponent + move.exponent - top), sum);
  }
  return {sum, top};
}

[[gnu::flatten]] double forward_pass(const HmmChain& chain, const double* previous,
                                     const double* emissions, std::size_t frames, double* predicted,
                                     double* filtered) {
  const auto [states, stride, start, transitions] = chain;
  double removed = 0;
  for (std::size_t t = 0; t < frames; ++t) {
    // In between, exponents need not wait for mantissas. Those grow by at most 2^22 a frame, so a
    // dropped term is still under 2^-180 of its sum.
    const bool normalise = t % 4 == 3 || t + 1 == frames;
    const std::size_t row = 2 * t * stride;
    for (std::size_t j = 0; j < states; j += lanes) {
      const Wide prior = previous != nullptr ? predict(previous, transitions + j, states, stride)
                                             : Wide::load(start + j, stride);
      const Wide emission = Wide::load(emissions + row + j, stride);
      prior.store(predicted + row + j, stride);
      const Wide product{prior.mantissa * emission.mantissa, prior.exponent + emission.exponent};
      (normalise ? simd::normalised(product.mantissa, product.exponent) : product)
          .store(filtered + row + j, stride);
    }
    removed += recentre(filtered + row + stride, states);
    previous = filtered + row;
  }
  return removed;
}

[[gnu::flatten]] HmmLatticeKernels::Total to_probabilities(const HmmChain& chain,
                                                           const double* wide, double* plain) {
  const std::size_t states = chain.states, stride = chain.stride;
  double top = wide[stride], sum = 0;
  for (std::size_t i = 1; i < states; ++i) top = wide[stride + i] > top ? wide[stride + i] : top;
  for (std::size_t i = 0; i < states; i += lanes) {
    const Wide number = Wide::load(wide + i, stride);
    (number.mantissa * simd::power_of_two(number.exponent - top)).store_aligned(plain + i);
  }
  for (std::size_t i = 0; i < states; ++i) sum += plain[i];
  for (std::size_t i = 0; i < states; i += lanes) {
    (Doubles::load_aligned(plain + i) / sum).store_aligned(plain + i);
  }
  return {sum, top};
}

// P(i now, j next | all frames) = filtered[i] transitions[i][j] posterior'[j] / predicted'[j].
// That is at most 1, so plain doubles do, and the emissions are not needed again.
Doubles look_back(Wide from, const double* ratios, const double* columns, std::size_t states,
                  std::size_t stride, double* counts) {
  Doubles sum(0.0);
  for (std::size_t j = 0; j < states; ++j) {
    const Wide to = Wide::broadcast(ratios + j, stride);
    const Wide move = Wide::load(columns + 2 * j * stride, stride);
    // The same sum of exponents as in predict(), so the shares add up even where it rounds.
    const Doubles share = from.mantissa * move.mantissa *
                          simd::power_of_two(from.exponent + move.exponent - to.exponent);
    sum = xsimd::fma(share, to.mantissa, sum);
    if (counts != nullptr) {
      double* count = counts + j * stride;
      xsimd::fma(share, to.mantissa, Doubles::load_aligned(count)).store_aligned(count);
    }
  }
  return sum;
}

[[gnu::flatten]] void backward_pass(const HmmChain& reversed, const double* filtered,
                                    std::size_t frames, bool ends, double* predicted,
                                    double* posteriors, double* counts) {
  const std::size_t states = reversed.states, stride = reversed.stride;
  for (std::size_t t = frames; t-- > 0; ends = false) {
    const double* now = filtered + 2 * t * stride;
    double* ratios = predicted + 2 * t * stride;
    double* posterior = posteriors + t * stride;
    if (ends) to_probabilities(reversed, now, posterior);
    for (std::size_t i = 0; i < states; i += lanes) {
      const Doubles inverse = 1.0 / xsimd::max(Doubles::load_aligned(ratios + i), Doubles(1.0));
      const Doubles value =
          simd::drop_negligible(ends ? Doubles::load_aligned(posterior + i)
                                     : look_back(Wide::load(now + i, stride), ratios + 2 * stride,
                                                 reversed.transitions + i, states, stride,
                                                 counts != nullptr ? counts + i : nullptr));
      (value * inverse).store_aligned(ratios + i);
      xsimd::min(value, Doubles(1.0)).store_aligned(posterior + i);
    }
  }
}

[[gnu::flatten]] double viterbi_pass(const HmmChain& logarithms, const double* previous,
                                     const double* emissions, std::size_t frames, double* best,
                                     std::uint16_t* origins) {
  const auto [states, stride, start, transitions] = logarithms;
  double removed = 0;
  for (std::size_t t = 0; t < frames; ++t) {
    for (std::size_t j = 0; j < states; j += lanes) {
      Doubles top =
          previous != nullptr ? Doubles(simd::zero_exponent) : Doubles::load_aligned(start + j);
      Doubles origin(0.0), from(0.0);
      for (std::size_t i = 0; previous != nullptr && i < states; ++i, from += 1.0) {
        const Doubles path = previous[i] + Doubles::load_aligned(transitions + i * stride + j);
        origin = xsimd::select(path >= top, from, origin);
        top = xsimd::max(top, path);
      }
      const Doubles emission = simd::log2(Wide::load(emissions + 2 * t * stride + j, stride));
      (top + emission).store_aligned(best + t * stride + j);
      alignas(Doubles) double chosen[lanes];
      origin.store_aligned(chosen);
      for (std::size_t lane = 0; lane < lanes && j + lane < states; ++lane) {
        origins[t * states + j + lane] = static_cast<std::uint16_t>(chosen[lane]);
      }
    }
    removed += recentre(best + t * stride, states);
    previous = best + t * stride;
  }
  return removed;
}

}  // namespace

template <>
const HmmLatticeKernels& HmmLatticeKernels::on<simd::target>() {
  static constexpr HmmLatticeKernels table{widen_rows, forward_pass, to_probabilities,
                                           backward_pass, viterbi_pass};
  return table;
}

}  // namespace facsfast
