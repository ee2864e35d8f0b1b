// One generation of pose particles, a particle to a lane. Offsets are as in pose/pose_offset.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

// A visible point under the anchor, the pose from which the particles are offsets.
struct AnchoredPoint {
  float x, y, z;  // from the centroid, in the camera's axes
  float depth;
  float u, v;    // X / Z and Y / Z
  float du, dv;  // projected minus observed, in units of fx
};

// A parent at x predicts p = x + prediction. Its child is drawn from the Gaussian with covariance
// V^T V and mean p - gain p + pull.
struct ParticleStep {
  float prediction[6];
  float prior[36];     // W, lower triangular: whitens the diffusion
  float proposal[36];  // V, lower triangular
  float gain[36];
  float pull[6];
  float centre[3];  // the anchor's translation
  const AnchoredPoint* points;
  std::size_t point_count;
  float aspect;           // fy / fx
  float inverse_noise;    // 1 / sigma, in units of fx
  std::uint32_t keys[3];  // random
};

struct ParticleArrays {
  const float* parents;  // 6 x stride, and two widest vectors to spare
  const std::int32_t* ancestors;
  float* children;  // 6 x stride
  float* weights;
  std::size_t stride;  // padded
};

// A particle's weight is exp(least_cost - its cost).
struct WeightedSums {
  float least_cost, weight, offset[6];
};

// A chunk of parents, and where their children sit along its cumulative weight.
struct Brood {
  std::size_t first_parent, end_parent, children;
  float phase, density;  // a parent's first child is phase + density * the weight before it
};

struct ParticleKernels {
  static constexpr std::size_t chunk_size = 512;

  // Draws and weighs children [first, end); `first` is a multiple of the widest vector.
  WeightedSums (*propagate)(const ParticleStep& step, const ParticleArrays& arrays,
                            std::size_t first, std::size_t end);
  // Writes the parent of each of the brood's children.
  void (*resample)(const Brood& brood, const float* weights, std::int32_t* ancestors);

  template <InstructionSet>
  static const ParticleKernels& on();
};

}  // namespace facsfast
