#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

constexpr double largest_score = 1e3;
constexpr double longest_dip = 0.21;  // seconds, from the last frame at the threshold to the next
constexpr float even_share = 0.65F;   // of the higher side's score, at which both act together

// Whether the score is at `peak`, or gets there without falling back first.
bool reaches(double peak, double score, std::span<const LaterScore> later) {
  for (const TimedValue& next : later) {
    if (score >= peak || score < release_score) break;
    score = next.value;
  }
  return score >= peak;
}

// Whether a score below the release is only a shallow dip, which must be over by `deadline`.
bool recovers(double score, double deadline, std::span<const LaterScore> later) {
  for (const TimedValue& next : later) {
    if (score < deepest_dip || next.time > deadline) break;
    if (next.value >= threshold_score) return true;
    score = next.value;
  }
  return false;
}

// Whether the score stays up for the unit's shortest event, as far as can be seen.
bool lasts(const UnitModel& unit, double time, const Future& future) {
  // The last frames before a loss are the likeliest to be covered or badly tracked.
  const double last = future.scores.empty() ? time : future.scores.back().time;
  if (future.face_goes && last + unit.step_seconds < time + unit.shortest_seconds) return false;
  return std::ranges::all_of(future.scores, [&](const TimedValue& next) {
    return next.time >= time + unit.shortest_seconds || next.value >= release_score;
  });
}

// Follows how long both sides have been at the threshold.
double time_at_threshold(std::optional<double>& since, LaterScore now) {
  const bool up = now.lower_side >= threshold_score;
  since = up ? std::optional(since.value_or(now.time)) : std::nullopt;
  return since ? now.time - *since : 0;
}

Code code_of(float score, bool present, double full_score) {
  const double above = (score - threshold_score) / (full_score - threshold_score);
  const double intensity =
      present ? std::clamp(1 + 4 * above, 1.0, 5.0) : std::clamp<double>(score, 0, 0.99);
  return {score, static_cast<float>(intensity), present};
}

}  // namespace

UnitCoder::UnitCoder(const UnitModel& unit, std::size_t index)
    : unit_(&unit), index_(index), filter_(unit.dynamics) {}

double UnitCoder::horizon() const {
  return std::max(unit_->shortest_seconds + unit_->step_seconds,
                  smoothing_seconds + (unit_->is_brief() ? unit_->longest_seconds : 0));
}

double UnitCoder::observe(Motion& motion, double time, double score,
                          std::span<double, 2> out) const {
  // A repeated stamp says nothing of how much time has passed.
  const double steps = time > motion.time ? (time - motion.time) / unit_->step_seconds : 1;
  const double share = std::clamp(steps, 1e-3, 1.0);
  out[0] = std::clamp(score, -largest_score, largest_score);
  out[1] = out[0] - motion.lagged_score;
  motion = {time, motion.lagged_score + share * out[1]};
  return share;
}

// Whether the rise that this frame is part of is neither too short nor too long for the unit.
bool UnitCoder::fits_in_time(LaterScore now, const Future& future, bool alone) {
  const double held = time_at_threshold(at_threshold_since_, now);
  too_long_ = now.value >= release_score && (too_long_ || held >= unit_->longest_seconds);
  std::optional since = at_threshold_since_;
  for (const LaterScore& next : future.scores) {
    too_long_ = too_long_ || (since && next.time - *since >= unit_->longest_seconds);
    if (too_long_ || next.value < release_score) break;
    time_at_threshold(since, next);
  }
  // A stream has shown the unit as present already, but its event can still be taken back: if it
  // proves too long, or if what seemed a still was the first frame of many.
  const bool premature = std::exchange(from_lone_frame_, alone) && unit_->wait_seconds > 0;
  if ((too_long_ || premature) && !future.awaited) event_.reset();
  if (alone) return now.value >= unit_->still_score;
  if (too_long_ || event_) return !too_long_;
  return future.awaited ? lasts(*unit_, now.time, future) : held >= unit_->wait_seconds;
}

void UnitCoder::code_sides(SideScores scores, UnitCode& code) {
  if (!event_) active_sides_ = joined_sides_ = seen_sides_ = 0;
  const unsigned before = std::exchange(active_sides_, 0);
  for (unsigned side = 0; side < 2; ++side) {
    const float own = scores[side];
    // A side that sat out the start has to reach the threshold, or noise would bring it in.
    const bool late = before != 0 && (before >> side & 1U) == 0 && own < code.score;
    const bool joins = own >= even_share * code.score && (!late || own >= threshold_score);
    const bool stays = (before >> side & 1U) != 0 && own >= release_score;
    code.sides[side] = code_of(own, code.present && (joins || stays), unit_->full_score);
    active_sides_ |= (code.sides[side].present ? 1U : 0U) << side;
    seen_sides_ |= (std::isnan(own) ? 0U : 1U) << side;
  }
  joined_sides_ |= active_sides_;
}

bool UnitCoder::hmm_agrees(Motion motion, std::span<const LaterScore> later) {
  std::array<double, 2 * most_later_samples> observations;
  std::array<double, most_later_samples> shares;
  const double end = motion.time + smoothing_seconds;
  std::size_t count = 0;
  for (; count < std::min(later.size(), shares.size()) && later[count].time <= end; ++count) {
    shares[count] = observe(motion, later[count].time, later[count].value,
                            std::span(observations).subspan(2 * count).first<2>());
  }
  return filter_.smoothed(std::span(observations).first(2 * count),
                          std::span(shares).first(count))[0] < 0.5;
}

UnitCode UnitCoder::code(Moment moment, SideScores scores, Future future,
                         std::vector<Event>& ended) {
  const float score = std::fmax(scores[0], scores[1]);
  const bool alone = moment.frame == 1 && future.scores.empty() && !future.face_goes;
  Motion motion = motion_.value_or(Motion{moment.time - unit_->step_seconds, score});
  std::array<double, 2> now{};
  const double share = observe(motion, moment.time, score, now);
  filter_.step(now, share);
  motion_ = motion;

  // The HMM decides, within bounds that tie its events to the scale of the scores.
  const bool fits =
      fits_in_time({{moment.time, score}, std::fmin(scores[0], scores[1])}, future, alone);
  const double least_peak = alone ? threshold_score : unit_->least_peak;
  const bool confirmed = event_ && peak_score_ >= least_peak;
  bool present =
      fits && (confirmed ? score >= release_score : reaches(least_peak, score, future.scores));
  if (present && !alone && (confirmed || !event_)) present = hmm_agrees(motion, future.scores);
  if (score >= threshold_score) last_at_threshold_ = moment.time;
  // Speech wavers around the release, and each copy of a video would be cut up differently.
  if (confirmed && !unit_->is_brief()) {
    present = present || recovers(score, last_at_threshold_ + longest_dip, future.scores);
  }

  UnitCode code{code_of(score, present, unit_->full_score), static_cast<float>(now[1]), {}};
  code_sides(scores, code);
  if (!present) {
    end_event(ended);
    return code;
  }
  if (!event_ || score > peak_score_) {
    event_ = {index_, event_ ? event_->onset : moment, moment, moment, code.intensity, {}, {}};
    peak_score_ = score;
  }
  event_->offset = moment;
  event_->side = seen_sides_ == 3 ? static_cast<Side>(joined_sides_) : Side::unknown;
  return code;
}

void UnitCoder::end_event(std::vector<Event>& ended) {
  if (event_) ended.push_back(*event_);
  event_.reset();
}

void UnitCoder::interrupt(std::vector<Event>& ended) {
  end_event(ended);
  filter_.reset();
  motion_.reset();
  at_threshold_since_.reset();
  too_long_ = false;
}

}  // namespace facsfast
