// Pose particles under an image likelihood, a particle to a lane. They are 6 rows of `count`
// offsets, as in pose/pose_offset.hpp; `count` is a multiple of the widest vector.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct WatchedPoint {
  float place[3];  // from the centroid, in the camera's axes
  // From (X / Z, Y / Z, 1) to a pixel of the map or, without one, to a standardised error.
  float across[3], down[3];
  const float* map;
  float least;  // response
};

struct ImageEvidence {
  float centre[3];  // the translation from which the particles are offsets
  const WatchedPoint* points;
  std::size_t point_count, rows, columns;
};

struct Spread {
  float mean[6], covariance[36];
};

// Each particle becomes keep * itself + shift + root * six normal numbers.
struct Shake {
  float keep, shift[6], root[36];
  const float* noise[6];
};

struct ImageParticleKernels {
  // Writes each particle's log likelihood less the best one's, and returns their mean.
  float (*weigh)(const ImageEvidence& evidence, const float* particles, std::size_t count,
                 float* fits);
  // Replaces each fit by exp(share * fit), over their sum.
  Spread (*temper)(float share, const float* particles, std::size_t count, float* fits);
  void (*shake)(const Shake& by, float* particles, std::size_t count);

  template <InstructionSet>
  static const ImageParticleKernels& on();
};

}  // namespace facsfast
