// Leaf loops of fitting a morphable shape. The unknowns are the weights, and then a turn, a growth
// and a shift.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct PlacedShape {
  const float* points;  // n x 3
  const float* table;   // as MorphableShape::table()
  std::size_t modes, width;
  const float* weights;  // width
  float matrix[9];       // scale * rotation
  float radius;          // pixels; the unit of the shift
};

// A Gaussian over one point's move: its inverse covariance, and that times its mean.
struct PointEvidence {
  float xx, xy, yy, x, y;
};

struct ShapeFitKernels {
  // x, y and depth of the chosen points, without the shift; of the first `count` if none is chosen.
  void (*place)(const PlacedShape& shape, const std::int32_t* chosen, std::size_t count,
                float* out);
  // The likeliest change of the unknowns. `pull` and `precision` are each one's prior, in the form
  // of PointEvidence; the change replaces `pull`. `scratch` holds (4 * count + width) * width.
  void (*solve)(const PlacedShape& shape, const std::int32_t* chosen, const float* placed,
                const PointEvidence* evidence, std::size_t count, const float* precision,
                float* pull, float* scratch);

  template <InstructionSet>
  static const ShapeFitKernels& on();
};

}  // namespace facsfast
