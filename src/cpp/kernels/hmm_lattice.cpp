#include "kernels/hmm_lattice.hpp"

#include "kernels/vector_tiles.hpp"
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
  Doubles tops = Doubles::load_aligned(exponents);
  for (std::size_t i = lanes; i < states; i += lanes) {
    tops = xsimd::max(tops, Doubles::load_aligned(exponents + i));
  }
  if (xsimd::any(tops > -4096.0) && xsimd::all(tops < 4096.0)) [[likely]] {
    return 0;
  }
  const double top = xsimd::reduce_max(tops);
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

// Calls body(state) for each state that may move into the vector of states from `first`.
template <class Body>
void for_each_source(const HmmChain& chain, std::size_t first, const Body& body) {
  const std::uint16_t* list = chain.sources + first / HmmChain::group * (chain.states + 1);
  for (std::size_t i = 1, count = list[0]; i <= count; ++i) body(std::size_t{list[i]});
}

// One vector of previous x transitions. Each lane is scaled by its own largest term.
Wide predict(const HmmChain& chain, std::size_t first, const double* previous) {
  const std::size_t stride = chain.stride;
  const double* columns = chain.transitions + first;
  Doubles top(simd::zero_exponent), sum(0.0);
  for_each_source(chain, first, [&](std::size_t i) {
    top = xsimd::max(top, Wide::broadcast(previous + i, stride).exponent +
                              Wide::load(columns + 2 * i * stride, stride).exponent);
  });
  for_each_source(chain, first, [&](std::size_t i) {
    const Wide from = Wide::broadcast(previous + i, stride);
    const Wide move = Wide::load(columns + 2 * i * stride, stride);
    sum += simd::scaled(from.mantissa * move.mantissa, from.exponent + move.exponent - top);
  });
  return {sum, top};
}

[[gnu::flatten]] double forward_pass(const HmmChain& chain, const double* previous,
                                     const double* emissions, std::size_t frames, double* predicted,
                                     double* filtered) {
  const std::size_t states = chain.states, stride = chain.stride;
  double removed = 0;
  for (std::size_t t = 0; t < frames; ++t) {
    // In between, exponents need not wait for mantissas. Those grow by at most 2^22 a frame, so a
    // dropped term is still under 2^-900 of its sum.
    const bool normalise = t % 4 == 3 || t + 1 == frames;
    const std::size_t row = 2 * t * stride;
    for (std::size_t j = 0; j < states; j += lanes) {
      const Wide prior =
          previous != nullptr ? predict(chain, j, previous) : Wide::load(chain.start + j, stride);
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
    simd::scaled(number.mantissa, number.exponent - top).store_aligned(plain + i);
  }
  for (std::size_t i = 0; i < states; ++i) sum += plain[i];
  for (std::size_t i = 0; i < states; i += lanes) {
    (Doubles::load_aligned(plain + i) / sum).store_aligned(plain + i);
  }
  return {sum, top};
}

// P(i now, j next | all frames) = filtered[i] transitions[i][j] posterior'[j] / predicted'[j].
// That is at most 1, so plain doubles do, and the emissions are not needed again.
Doubles look_back(const HmmChain& reversed, std::size_t first, const double* filtered,
                  const double* ratios, double* counts) {
  const std::size_t stride = reversed.stride;
  const double* columns = reversed.transitions + first;
  const Wide from = Wide::load(filtered + first, stride);
  Doubles sum(0.0);
  for_each_source(reversed, first, [&](std::size_t j) {
    const Wide to = Wide::broadcast(ratios + j, stride);
    const Wide move = Wide::load(columns + 2 * j * stride, stride);
    // The same sum of exponents as in predict(), so the shares add up even where it rounds.
    const Doubles share = simd::scaled(from.mantissa * move.mantissa * to.mantissa,
                                       from.exponent + move.exponent - to.exponent);
    sum += share;
    if (counts != nullptr) {
      double* count = counts + j * stride + first;
      (Doubles::load_aligned(count) + share).store_aligned(count);
    }
  });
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
      const Doubles value = ends ? Doubles::load_aligned(posterior + i)
                                 : look_back(reversed, i, now, ratios + 2 * stride, counts);
      (value * inverse).store_aligned(ratios + i);
      xsimd::min(value, Doubles(1.0)).store_aligned(posterior + i);
    }
  }
}

void store_states(Doubles numbers, std::uint16_t* states) {
  using Words [[gnu::vector_size(4 * lanes)]] = std::int32_t;
  using Halves [[gnu::vector_size(2 * lanes)]] = std::uint16_t;
  const auto narrow = __builtin_convertvector(__builtin_convertvector(numbers.data, Words), Halves);
  __builtin_memcpy(states, &narrow, sizeof narrow);
}

[[gnu::flatten]] double viterbi_pass(const HmmChain& logarithms, const double* previous,
                                     const double* emissions, std::size_t frames, double* best,
                                     std::uint16_t* origins) {
  const std::size_t states = logarithms.states, stride = logarithms.stride;
  const double *start = logarithms.start, *transitions = logarithms.transitions;
  double removed = 0;
  for (std::size_t t = 0; t < frames; ++t) {
    const bool continues = t > 0 || previous != nullptr;
    const auto tile = [&]<std::size_t width>(std::size_t first) {
      const auto at = [&](std::size_t row, std::size_t v) {
        return row * stride + (first + v) * lanes;
      };
      Doubles top[width], origin[width] = {}, from(1.0);
      for (std::size_t v = 0; v < width; ++v) {
        top[v] = continues ? previous[0] + Doubles::load_aligned(transitions + at(0, v))
                           : Doubles::load_aligned(start + at(0, v));
      }
      for (std::size_t i = 1; continues && i < states; ++i, from += 1.0) {
        for (std::size_t v = 0; v < width; ++v) {
          const Doubles path = previous[i] + Doubles::load_aligned(transitions + at(i, v));
          origin[v] = xsimd::select(path >= top[v], from, origin[v]);
          top[v] = xsimd::max(top[v], path);
        }
      }
      for (std::size_t v = 0; v < width; ++v) {
        (top[v] + Doubles::load_aligned(emissions + at(t, v))).store_aligned(best + at(t, v));
        store_states(origin[v], origins + t * states + at(0, v));
      }
    };
    simd::for_each_tile<4>(simd::double_vectors(states), tile);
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
