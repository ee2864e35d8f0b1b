#include <algorithm>
#include <cmath>
#include <limits>

#include "facsfast/scoring.hpp"

namespace facsfast {
namespace {

double beyond_noise(double lean, double noise) { return std::max(std::abs(lean) - noise, 0.0); }

}  // namespace

UnitScorer::UnitScorer(const UnitModel& unit, std::size_t index, std::span<const float> neutral)
    : unit_(&unit), index_(index), rest_level_(unit.rest.initial) {
  const bool given = !neutral.empty() && !std::isnan(neutral[index]);
  RestRule rule = unit.rest;
  if (given) rest_level_ = rule.initial = neutral[index];
  // A brief action starts from wherever the face is at the time, as a blink does from lowered lids.
  if (!given || unit.is_brief()) rest_.emplace(rule);
  if (!unit.sides) return;
  if (neutral.empty() || std::isnan(neutral[unit.sides->output])) {
    resting_lean_.emplace(unit.sides->rest);
  } else {
    rest_lean_ = neutral[unit.sides->output];
  }
}

void UnitScorer::reset() {
  if (rest_) {
    rest_->reset();
    rest_level_ = rest_->value();
  }
  if (resting_lean_) {
    resting_lean_->reset();
    rest_lean_ = resting_lean_->value();
  }
}

bool UnitScorer::is_plain(const Evidence& frame) const {
  const std::optional<SideModel>& sides = unit_->sides;
  const double lean = sides ? beyond_noise(frame.levels[sides->output], sides->noise) : 0;
  return frame.levels[index_] + lean - unit_->rest.high >= unit_->scale(unit_->rest.high);
}

std::uint32_t UnitScorer::busy_zone(const Evidence& frame) const {
  return unit_->zone && sees(frame) && is_plain(frame) ? 1U << *unit_->zone : 0;
}

void UnitScorer::adapt(double time, const Evidence& frame) {
  // An action is no evidence of rest, however often it comes. Nor is a dip beside one: a smile
  // takes the lips far from a pucker, and against that level a face at rest would seem to pucker.
  const bool beside_action = unit_->zone && (frame.busy >> *unit_->zone & 1U) != 0;
  const bool dips = beside_action && !unit_->is_brief() && frame.levels[index_] < rest_level_;
  if (is_plain(frame) || dips) return;
  if (rest_) {
    rest_->add(time, frame.levels[index_]);
    rest_level_ = rest_->value();
  }
  if (resting_lean_ && unit_->sides) {
    resting_lean_->add(time, frame.levels[unit_->sides->output]);
    rest_lean_ = resting_lean_->value();
  }
}

SideScores UnitScorer::scores(const Evidence& frame) const {
  const double scale = unit_->scale(rest_level_);
  double rise = frame.levels[index_] - rest_level_;
  if (const auto& uneven = unit_->unevenness; uneven && hidden_sides(frame) == 0) {
    rise -= uneven->gain * beyond_noise(frame.levels[uneven->output], uneven->noise);
  }
  // The error of a turned head hides rest as well as action, so only rises are discounted.
  const auto score = [&](double own) {
    return static_cast<float>(own / scale / (own > 0 ? 1 + unit_->turn_doubt * frame.turn : 1));
  };
  if (!unit_->sides) return {score(rise), score(rise)};
  constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
  double lean = frame.levels[unit_->sides->output] - rest_lean_;
  if (hidden_sides(frame) == 1) return {unknown, score(rise + lean)};
  if (hidden_sides(frame) == 2) return {score(rise - lean), unknown};
  const double noise = unit_->sides->noise * (1 + unit_->turn_doubt * frame.turn);
  lean *= lean * lean / (lean * lean + noise * noise);
  return {score(rise - lean), score(rise + lean)};
}

}  // namespace facsfast
