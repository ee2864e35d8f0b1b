// The forward and backward passes with one scale for all the states of a frame.
//
// A step is then a product of a row and a matrix. A term under 2^-1022 is lost, which is harmless
// while every possible state's predicted probability stays far above that. The forward pass checks
// this, and gives up otherwise; hmm_lattice.hpp has the passes that cannot fail.
//
// `emissions`, `predicted` and `filtered` hold plain rows at the spacing of wide ones.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/hmm_chain.hpp"

namespace facsfast {

struct HmmScaledKernels {
  // What is lost is under 2^-100 of a sum this large.
  static constexpr double least_sum = 0x1p-900;

  // As HmmLatticeKernels::forward, for a plain chain. `time` is the number of
  // frames before these. Returns NaN if it gives up.
  double (*forward)(const HmmChain& chain, std::size_t time, const double* previous,
                    const double* emissions, std::size_t frames, double* predicted,
                    double* filtered);

  // The rows that forward() predicted, from its filtered ones. `previous` is not null.
  void (*predict)(const HmmChain& chain, const double* previous, const double* filtered,
                  std::size_t frames, double* predicted);

  // As HmmLatticeKernels::backward.
  void (*backward)(const HmmChain& reversed, const double* filtered, std::size_t frames, bool ends,
                   double* predicted, double* posteriors, double* counts);

  template <InstructionSet>
  static const HmmScaledKernels& on();
};

}  // namespace facsfast
