#include <algorithm>
#include <cmath>
#include <limits>

#include "facsfast/scoring.hpp"

namespace facsfast {
namespace {

double beyond_noise(double lean, double noise) { return std::max(std::abs(lean) - noise, 0.0); }

// A known resting level replaces the rule, unless it is only `a_start`.
RestRule rule_given(RestRule rule, std::span<const float> neutral, std::size_t output,
                    bool a_start) {
  if (neutral.empty() || std::isnan(neutral[output])) return rule;
  rule.initial = neutral[output];
  if (!a_start) rule.low = rule.high = rule.initial;
  return rule;
}

}  // namespace

// A brief action starts from wherever the face is at the time, as a blink does from lowered lids.
UnitScorer::UnitScorer(const UnitModel& unit, std::size_t index, std::span<const float> neutral)
    : unit_(&unit),
      index_(index),
      rest_(rule_given(unit.rest, neutral, index, unit.is_brief())),
      resting_lean_(unit.sides ? rule_given(unit.sides->rest, neutral, unit.sides->output, false)
                               : RestRule{}) {}

void UnitScorer::reset() {
  rest_.reset();
  resting_lean_.reset();
}

float UnitScorer::calmness(const Evidence& frame) const {
  const std::optional<SideModel>& sides = unit_->sides;
  const double lean = sides ? beyond_noise(frame.levels[sides->output], sides->noise) : 0;
  const double score =
      (frame.levels[index_] + lean - unit_->rest.high) / unit_->scale(unit_->rest.high);
  return static_cast<float>(std::clamp(threshold_score - score, 0.0, 1.0));
}

void UnitScorer::adapt(double time, const Evidence& frame) {
  // An action is no evidence of rest, however often it comes. Nor is a dip beside one: a smile
  // takes the lips far from a pucker, and against that level a face at rest would seem to pucker.
  const bool may_dip = !unit_->is_brief() && frame.levels[index_] < unit_->rest.initial;
  const float calm = unit_->zone && may_dip ? frame.calm[*unit_->zone] : std::ceil(calmness(frame));
  rest_.add(time, frame.levels[index_], calm);
  if (unit_->sides) resting_lean_.add(time, frame.levels[unit_->sides->output], calm);
}

SideScores UnitScorer::scores(const Evidence& frame) const {
  const double scale = unit_->scale(rest_.value());
  double rise = frame.levels[index_] - rest_.value();
  if (const auto& uneven = unit_->unevenness; uneven && hidden_sides(frame) == 0) {
    rise -= uneven->gain * beyond_noise(frame.levels[uneven->output], uneven->noise);
  }
  // The error of a turned head hides rest as well as action, so only rises are discounted.
  const auto score = [&](double own) {
    return static_cast<float>(own / scale / (own > 0 ? 1 + unit_->turn_doubt * frame.turn : 1));
  };
  if (!unit_->sides) return {score(rise), score(rise)};
  constexpr float unseen = std::numeric_limits<float>::quiet_NaN();
  double lean = frame.levels[unit_->sides->output] - resting_lean_.value();
  if (hidden_sides(frame) == 1) return {unseen, score(rise + lean)};
  if (hidden_sides(frame) == 2) return {score(rise - lean), unseen};
  const double noise = unit_->sides->noise * (1 + unit_->turn_doubt * frame.turn);
  lean *= lean * lean / (lean * lean + noise * noise);
  return {score(rise - lean), score(rise + lean)};
}

}  // namespace facsfast
