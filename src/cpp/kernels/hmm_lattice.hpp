// The passes over an HMM's lattice in which no state can underflow. They know no emission type.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"
#include "kernels/hmm_chain.hpp"

namespace facsfast {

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

  // Like forward(), with maxima for sums, and all in plain rows of base-2 logarithms. `origins`
  // gets frames x states best predecessors, and needs a vector's room after them.
  double (*viterbi)(const HmmChain& logarithms, const double* previous, const double* emissions,
                    std::size_t frames, double* best, std::uint16_t* origins);

  template <InstructionSet>
  static const HmmLatticeKernels& on();
};

}  // namespace facsfast
