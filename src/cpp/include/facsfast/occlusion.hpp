// Which parts of a frontal face are hidden, and what they probably look like (report, 9.8).
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "facsfast/factor_analyser.hpp"
#include "facsfast/model_file.hpp"
#include "facsfast/warp.hpp"

namespace facsfast {

// Bit 2 z is zone z on the subject's right, and the next bit is the same zone on their left.
using Parts = std::uint32_t;

// The factor analyser describes every `spacing`th pixel of the face, standardised. Zones are the
// boxes, such as an eye or half of the mouth, in which action units show.
class OcclusionPlan {
 public:
  static constexpr std::size_t spacing = 2, most_zones = 16;

  OcclusionPlan(const NamedArrays& arrays, const FrontalWarp& warp);
  std::size_t parts() const { return parts_.size(); }

  // With the other half of each zone that spans the midline, which the same cover disturbs.
  Parts with_adjoining(Parts parts) const {
    const Parts right = (parts | parts >> 1U) & undivided_;
    return parts | right | right << 1U;
  }

 private:
  friend class FaceCompleter;
  struct Box {
    std::size_t top, bottom, left, right;  // of nodes, without the last row and column
  };
  Crop crop_;
  std::size_t rows_, columns_;
  FactorAnalyser face_;
  std::vector<Box> parts_, surroundings_;
  Parts undivided_ = 0;  // the right halves of those zones
};

// Decides from a detector's margins whether something covers one part of one person's face.
// A beard or poor light raises the margin too. So at first only a plain cover counts, and the
// threshold falls once the part has been seen to lie well below it.
class CoverWatch {
 public:
  bool covered(float margin);

 private:
  std::optional<float> usual_;
  bool covered_ = false;
};

// Runs an OcclusionPlan, which must outlive it, on one thread and without allocating.
class FaceCompleter {
 public:
  explicit FaceCompleter(const OcclusionPlan& plan);

  // For the caller to fill: 1 for each node that is hidden, and 0 for the others.
  std::span<std::uint8_t> hidden() { return hidden_; }
  void hide(Parts parts);  // and their surroundings

  // The share of a part that is hidden.
  double hidden_share(std::size_t part) const;

  // Paints over the hidden pixels of the frontal face.
  void complete(std::span<float> face);

 private:
  const OcclusionPlan* plan_;
  PatternCompleter completer_;
  std::vector<std::uint8_t> hidden_;
  std::vector<float> nodes_;
};

}  // namespace facsfast
