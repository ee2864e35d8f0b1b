// Leaf loops of brightness normalisation and feature compression.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

// t = (value - origin) * slope + offset
struct Line {
  float origin, slope, offset;
};

struct Moments {
  double mean, variance;
};

struct NormalizeKernels {
  Moments (*moments)(const float* values, std::size_t size, Line line);
  // out = 255 / (1 + exp(-t)); `subtract` takes that from out instead.
  void (*logistic)(const float* values, std::size_t size, Line line, bool subtract, float* out);
  // values = sqrt(values) * gain
  void (*square_root)(float* values, std::size_t size, float gain);

  template <InstructionSet>
  static const NormalizeKernels& on();
};

}  // namespace facsfast
