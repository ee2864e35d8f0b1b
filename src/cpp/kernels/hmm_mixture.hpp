// From the components of mixtures to the states of an HMM, and back, for any type of component.
//
// A packed row has component m of state s at m * states + s, with no gaps, so that few lanes are
// idle. A buffer of packed rows needs a vector's room after the last. Plain and wide rows are as
// in hmm_chain.hpp.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct MixtureLayout {
  std::size_t states, mixtures;
  std::size_t stride, packed_stride;
};

struct HmmMixtureKernels {
  // Wide emissions from packed base-2 logarithms of weight x density. `shares` gets packed rows of
  // each component's term of its emission's mantissa.
  void (*mix_wide)(const MixtureLayout& layout, const double* logarithms, std::size_t frames,
                   double* emissions, double* shares);

  // The same with one exponent for each frame, which goes to `tops`, an aligned row. Emissions are
  // plain rows at the spacing of wide ones, and may underflow. One mixture needs no `shares`.
  void (*mix_scaled)(const MixtureLayout& layout, const double* logarithms, std::size_t frames,
                     double* emissions, double* shares, double* tops);

  // Plain rows of the emissions' base-2 logarithms.
  void (*logarithms)(const MixtureLayout& layout, const double* emissions, std::size_t frames,
                     double* logarithms);

  // Raises each frame's emissions to the power of its fraction.
  void (*temper)(const MixtureLayout& layout, const double* fractions, std::size_t frames,
                 double* emissions);

  // Packed P(state, component | all frames), after either kind of mixing. It spoils `emissions`.
  void (*apportion)(const MixtureLayout& layout, const double* posteriors, double* emissions,
                    const double* shares, std::size_t frames, double* responsibilities);

  template <InstructionSet>
  static const HmmMixtureKernels& on();
};

}  // namespace facsfast
