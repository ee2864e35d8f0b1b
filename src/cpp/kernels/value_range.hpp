// The least and greatest of many values, NaN left out.
#pragma once

#include <cstddef>

#include "facsfast/interpolation.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

struct ValueRangeKernels {
  // Of the values from `first` up to `end`, of which there is at least one.
  ValueRange (*range)(const void* values, SampleType type, std::size_t first, std::size_t end);

  template <InstructionSet>
  static const ValueRangeKernels& on();
};

}  // namespace facsfast
