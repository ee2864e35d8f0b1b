#include "kernels/hmm_scaled.hpp"

#include "kernels/vector_tiles.hpp"
#include "kernels/wide_doubles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;
constexpr double least_sum = HmmScaledKernels::least_sum;

// Calls body(column, that vector of row x transitions). Odd and even states have their own sums,
// which halves the wait from frame to frame.
template <class Body>
void multiply(const HmmChain& chain, const double* row, const Body& body) {
  const std::size_t states = chain.states, stride = chain.stride;
  simd::for_each_tile<4>(simd::double_vectors(states), [&]<std::size_t width>(std::size_t first) {
    const auto move = [&](std::size_t i, std::size_t v) {
      return Doubles::load_aligned(chain.transitions + i * stride + (first + v) * lanes);
    };
    Doubles even[width], odd[width];
    for (std::size_t v = 0; v < width; ++v) {
      even[v] = move(0, v) * row[0];
      odd[v] = states % 2 == 0 ? move(states - 1, v) * row[states - 1] : Doubles(0.0);
    }
    for (std::size_t i = 1; i + 1 < states; i += 2) {
      for (std::size_t v = 0; v < width; ++v) {
        odd[v] = xsimd::fma(move(i, v), Doubles(row[i]), odd[v]);
        even[v] = xsimd::fma(move(i + 1, v), Doubles(row[i + 1]), even[v]);
      }
    }
    for (std::size_t v = 0; v < width; ++v) body((first + v) * lanes, even[v] + odd[v]);
  });
}

// Calls body(chain), in which the compiler knows the sizes for the few states that most models
// have.
template <std::size_t States = 2, class Body>
auto with_known_size(HmmChain chain, const Body& body) {
  if constexpr (States <= HmmChain::group) {
    if (chain.states != States) return with_known_size<States + 1>(chain, body);
    chain.states = States;
    chain.stride = HmmChain::group;
  }
  return body(chain);
}

[[gnu::flatten]] double forward_pass(const HmmChain& given, std::size_t time,
                                     const double* previous, const double* emissions,
                                     std::size_t frames, double* predicted, double* filtered) {
  return with_known_size(given, [&](const HmmChain chain) {
    const std::size_t states = chain.states, stride = chain.stride;
    double removed = 0;
    Doubles now(static_cast<double>(time));
    bool continues = previous != nullptr;
    for (std::size_t row = 0; row < 2 * frames * stride; row += 2 * stride, now += 1.0) {
      const auto observe = [&](std::size_t j, Doubles prior) {
        (prior * Doubles::load_aligned(emissions + row + j)).store_aligned(filtered + row + j);
      };
      Doubles peak(0.0);
      xsimd::batch_bool<double> faint(false);
      const auto step = [&](std::size_t j, Doubles prior) {
        prior.store_aligned(predicted + row + j);
        observe(j, prior);
        peak = xsimd::max(peak, prior);
        faint = faint | ((Doubles::load_aligned(chain.arrivals + j) <= now) & (prior < least_sum));
      };
      if (continues) {
        multiply(chain, previous, step);
      } else {
        for (std::size_t j = 0; j < states; j += lanes) {
          step(j, Doubles::load_aligned(chain.start + j));
        }
      }
      // Being rare, the branch keeps the rescaling out of the chain of dependencies.
      if (xsimd::any(faint | (peak > 0x1p32)) || xsimd::none(peak > 0x1p-64)) [[unlikely]] {
        if (xsimd::any(faint)) return __builtin_nan("");
        const Doubles shift =
            simd::normalised(Doubles(xsimd::reduce_max(peak)), Doubles(0.0)).exponent;
        for (std::size_t j = 0; j < states; j += lanes) {
          observe(j, simd::scaled(Doubles::load_aligned(predicted + row + j), -shift));
        }
        removed += shift.get(0);
      }
      previous = filtered + row;
      continues = true;
    }
    return removed;
  });
}

[[gnu::flatten]] void predict_again(const HmmChain& given, const double* previous,
                                    const double* filtered, std::size_t frames, double* predicted) {
  with_known_size(given, [&](const HmmChain chain) {
    for (std::size_t row = 0; row < 2 * frames * chain.stride; row += 2 * chain.stride) {
      multiply(chain, previous,
               [&](std::size_t j, Doubles prior) { prior.store_aligned(predicted + row + j); });
      previous = filtered + row;
    }
  });
}

// counts[j][i] += transitions[i][j] * the sum over frames of filtered[i] * later_ratios[j].
[[gnu::flatten, gnu::noinline]] void count_moves(const HmmChain& reversed, const double* filtered,
                                                 const double* later_ratios, std::size_t frames,
                                                 double* counts) {
  const std::size_t stride = reversed.stride, vectors = simd::double_vectors(reversed.states);
  simd::for_each_tile<2>(vectors, [&]<std::size_t width>(std::size_t first) {
    simd::for_each_tile<5>(reversed.states, [&]<std::size_t height>(std::size_t to) {
      Doubles sums[height][width] = {};
      for (std::size_t row = 0; row < 2 * frames * stride; row += 2 * stride) {
        for (std::size_t j = 0; j < height; ++j) {
          for (std::size_t v = 0; v < width; ++v) {
            sums[j][v] = xsimd::fma(Doubles::load_aligned(filtered + row + (first + v) * lanes),
                                    Doubles(later_ratios[row + to + j]), sums[j][v]);
          }
        }
      }
      for (std::size_t j = 0; j < height; ++j) {
        for (std::size_t v = 0; v < width; ++v) {
          const std::size_t at = (to + j) * stride + (first + v) * lanes;
          xsimd::fma(sums[j][v], Doubles::load_aligned(reversed.transitions + at),
                     Doubles::load_aligned(counts + at))
              .store_aligned(counts + at);
        }
      }
    });
  });
}

[[gnu::flatten]] void backward_pass(const HmmChain& given, const double* filtered,
                                    std::size_t frames, bool ends, double* predicted,
                                    double* posteriors, double* counts) {
  with_known_size(given, [&](const HmmChain reversed) {
    const std::size_t stride = reversed.stride;
    for (std::size_t t = frames; t-- > 0;) {
      const double* now = filtered + 2 * t * stride;
      double* ratios = predicted + 2 * t * stride;
      const auto step = [&](std::size_t i, Doubles onward) {
        const Doubles value = Doubles::load_aligned(now + i);
        const Doubles prior = xsimd::max(Doubles::load_aligned(ratios + i), Doubles(least_sum));
        (value / prior * onward).store_aligned(ratios + i);
        xsimd::min(value * onward, Doubles(1.0)).store_aligned(posteriors + t * stride + i);
      };
      if (ends && t + 1 == frames) {
        double sum = 0;
        for (std::size_t i = 0; i < reversed.states; ++i) sum += now[i];
        for (std::size_t i = 0; i < reversed.states; i += lanes) step(i, Doubles(1 / sum));
      } else {
        multiply(reversed, ratios + 2 * stride, step);
      }
    }
  });
  if (counts == nullptr) return;
  count_moves(given, filtered, predicted + 2 * given.stride, ends ? frames - 1 : frames, counts);
}

}  // namespace

template <>
const HmmScaledKernels& HmmScaledKernels::on<simd::target>() {
  static constexpr HmmScaledKernels table{forward_pass, predict_again, backward_pass};
  return table;
}

}  // namespace facsfast
