// From one unit's levels to its scores, against the person's resting face.
#pragma once

#include <cstddef>
#include <span>

#include "facsfast/events.hpp"
#include "facsfast/occlusion.hpp"

namespace facsfast {

// What the first half of the pipeline finds in a frame.
struct Evidence {
  std::span<const float> levels;  // each unit's, then the leans
  Parts hidden;
  std::span<const float> calm;  // for each zone, the least calmness() of its units
  double turn;                  // of the head from the line of sight, beyond Model::frontal_turn
};

// The model must outlive it.
class UnitScorer {
 public:
  // `neutral` is empty or like Evidence::levels. Where it has no number, the scorer adapts.
  UnitScorer(const UnitModel& unit, std::size_t index, std::span<const float> neutral);

  // Whether the frame shows the unit on either side.
  bool sees(const Evidence& frame) const { return hidden_sides(frame) != 3; }

  // These take frames that it sees. Calmness falls from 1 to 0 as the level nears one that would
  // count as an action on any face.
  float calmness(const Evidence& frame) const;
  void adapt(double time, const Evidence& frame);
  SideScores scores(const Evidence& frame) const;

  void reset();

 private:
  unsigned hidden_sides(const Evidence& frame) const {
    return unit_->zone ? frame.hidden >> (2 * *unit_->zone) & 3U : 0;
  }

  const UnitModel* unit_;
  std::size_t index_;
  RestingLevel rest_, resting_lean_;
};

}  // namespace facsfast
