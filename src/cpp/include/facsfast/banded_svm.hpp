// Linear machines that each look at a few stretches of a long vector, such as one band of a face.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"

namespace facsfast {

class BandedSvm {
 public:
  // `runs` has rows of (output, first feature, length), in order of output. `weights` holds the
  // runs' weights end to end, and all others are zero.
  BandedSvm(std::size_t features, std::span<const std::int32_t> runs,
            std::span<const float> weights, std::span<const float> intercepts);

  std::size_t outputs() const { return intercepts_.size(); }

  // One finite sample. Allocates nothing.
  void decide(std::span<const float> sample, std::span<float> margins) const;

 private:
  std::size_t features_;
  AlignedVector<float> weights_;       // in blocks of the widest vector
  std::vector<std::uint32_t> starts_;  // each block's first feature
  std::vector<std::size_t> ends_;      // one past each output's last block
  std::vector<float> intercepts_;
};

}  // namespace facsfast
