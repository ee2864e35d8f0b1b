// The passes over an HMM's lattice, with states in the vector lanes. They know no emission type.
//
// A plain row is `stride` doubles, one per state and then padding. A wide row is a plain row of
// mantissas and one of exponents (wide_doubles.hpp). All rows are aligned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct HmmChain {
  std::size_t states, stride;
  const double* start;        // one row
  const double* transitions;  // a row per state
};

struct HmmLatticeKernels {
  // Wide rows of (1 - fraction) I + fraction * the plain rows given.
  void (*widen)(const double* probabilities, std::size_t rows, std::size_t stride, double fraction,
                double* wide);

  // predicted[t] = filtered[t - 1] x transitions, and filtered[t] = predicted[t] * emissions[t],
  // all wide. `previous` is filtered[-1], or null at the start. Rows are rescaled now and then;
  // the result is the exponent taken out in all.
  double (*forward)(const HmmChain& chain, const double* previous, const double* emissions,
                    std::size_t frames, double* predicted, double* filtered);

  // Writes a wide row as plain probabilities, and returns its sum, sum * 2^exponent.
  struct Total {
    double sum, exponent;
  };
  Total (*probabilities)(const HmmChain& chain, const double* wide, double* plain);

  // Plain posteriors from the forward pass's rows; `reversed` has the transposed transitions.
  // Going back, it turns predicted[t] into posteriors[t] / predicted[t], and needs that for
  // t = frames unless the sequence `ends` here. Adds to `counts` (plain, to x from) unless null.
  void (*backward)(const HmmChain& reversed, const double* filtered, std::size_t frames, bool ends,
                   double* predicted, double* posteriors, double* counts);

  // Like forward(), with maxima for sums. The chain, `previous` and `best` are plain rows of
  // base-2 logarithms; `origins` gets frames x states best predecessors.
  double (*viterbi)(const HmmChain& logarithms, const double* previous, const double* emissions,
                    std::size_t frames, double* best, std::uint16_t* origins);

  template <InstructionSet>
  static const HmmLatticeKernels& on();
};

}  // namespace facsfast
