// Whether every value is finite.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct FiniteKernels {
  bool (*floats)(const float* values, std::size_t size);
  bool (*doubles)(const double* values, std::size_t size);

  template <InstructionSet>
  static const FiniteKernels& on();
};

}  // namespace facsfast
