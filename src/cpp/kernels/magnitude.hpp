// The largest absolute value in an array; NaN if it holds one.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct MagnitudeKernels {
  float (*largest)(const float* values, std::size_t size);

  template <InstructionSet>
  static const MagnitudeKernels& on();
};

}  // namespace facsfast
