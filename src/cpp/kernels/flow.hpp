// Matches a small window of a keyframe against a later picture.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

// The values and their gradients all have their means removed, so brightness does not count.
struct FlowWindow {
  static constexpr std::size_t side = 8, size = side * side;
  alignas(64) float values[size], across[size], down[size];
  float xx, xy, yy;  // mean products of the gradients
  float variance;
  float left, top;  // of its first pixel in the keyframe
};

// With e = window - picture, less its mean: the means of e across, e down and e e.
struct FlowMismatch {
  float x, y, squares;
};

// Pictures are square. A window is moved inside if it would come within a pixel of the border.
struct FlowKernels {
  void (*cut)(const float* picture, std::size_t side, float x, float y, FlowWindow& window);
  FlowMismatch (*compare)(const float* picture, std::size_t side, const FlowWindow& window,
                          float shift_x, float shift_y);

  template <InstructionSet>
  static const FlowKernels& on();
};

}  // namespace facsfast
