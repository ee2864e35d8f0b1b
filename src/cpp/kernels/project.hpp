// Deforms a head and projects it into the frame.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct ProjectKernels {
  // For `size` points (whole vectors), held as planes of x, y and z:
  //   point = generic + sum over anchors of influence[anchor] * moves[3 anchor ...]
  //   out = planes of (u / w, v / w, w), where (u, v, w) = projection (3 x 4) * (point, 1).
  void (*deform_and_project)(const float* generic, const float* influence, const float* moves,
                             std::size_t anchors, std::size_t size, const float* projection,
                             float* out);

  template <InstructionSet>
  static const ProjectKernels& on();
};

}  // namespace facsfast
