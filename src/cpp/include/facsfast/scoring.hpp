// From one unit's levels to its scores, against the person's resting face.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "facsfast/events.hpp"
#include "facsfast/occlusion.hpp"

namespace facsfast {

// What the first half of the pipeline finds in a frame.
struct Evidence {
  std::span<const float> levels;  // each unit's, then the leans
  Parts hidden;
  std::uint32_t busy;  // the units' busy_zone(), combined
  double turn;         // the squared sine of the head's angle from the line of sight
};

// The model must outlive it.
class UnitScorer {
 public:
  // `neutral` is empty or like Evidence::levels. Where it has no number, the scorer adapts.
  UnitScorer(const UnitModel& unit, std::size_t index, std::span<const float> neutral);

  // Whether the frame shows the unit on either side.
  bool sees(const Evidence& frame) const { return hidden_sides(frame) != 3; }

  // The bit of the unit's zone, if the frame has an action there that would count on any face.
  std::uint32_t busy_zone(const Evidence& frame) const;

  // These take frames that it sees.
  void adapt(double time, const Evidence& frame);
  SideScores scores(const Evidence& frame) const;

  void reset();

 private:
  bool is_plain(const Evidence& frame) const;
  unsigned hidden_sides(const Evidence& frame) const {
    return unit_->zone ? frame.hidden >> (2 * *unit_->zone) & 3U : 0;
  }

  const UnitModel* unit_;
  std::size_t index_;
  std::optional<RestingLevel> rest_, resting_lean_;
  double rest_level_, rest_lean_ = 0;
};

}  // namespace facsfast
