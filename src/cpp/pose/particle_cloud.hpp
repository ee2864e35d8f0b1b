// The particles: moving, weighing, averaging and resampling them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/pose.hpp"
#include "kernels/particles.hpp"
#include "pose/pose_offset.hpp"

namespace facsfast {

// Particles are float32 offsets from a float64 pose, and so stay precise at any distance. Work is
// cut into fixed chunks and random numbers are counted, not drawn, so threads change nothing.
class ParticleCloud {
 public:
  explicit ParticleCloud(const ParticleFilterSettings& settings);

  // Returns the random numbers to their beginning.
  void reseed() { random_state_ = seed_; }

  // Puts every particle on the mean.
  void collapse();

  // One generation. Returns the weighted mean, as an offset from the step's anchor.
  Offset advance(ParticleStep step);

 private:
  struct Chunk {
    WeightedSums sums;
    double weight_before;  // of all earlier chunks, on a common scale
    double scale;          // from this chunk's weights to that
  };

  std::uint64_t next_random();
  void resample(double total_weight, int threads);

  std::size_t count_;
  std::uint64_t seed_, random_state_;
  AlignedVector<float> parents_, children_;  // 6 x padded count
  AlignedVector<float> weights_;
  AlignedVector<std::int32_t> ancestors_;  // each child's parent
  std::vector<Chunk> chunks_;
  Offset mean_{};  // of the parents
};

}  // namespace facsfast
