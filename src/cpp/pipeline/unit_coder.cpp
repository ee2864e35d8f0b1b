#include <algorithm>
#include <array>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

constexpr double threshold = 1;
constexpr double release = 0.7;  // below the threshold, so that noise does not split an event
constexpr double largest_score = 1e3;

// Whether the score is at the threshold, or gets there without falling back first.
bool reaches_threshold(const UnitModel& unit, double score, double rest,
                       std::span<const TimedLevel> later) {
  for (const TimedLevel& next : later) {
    if (score >= threshold || score < release) break;
    score = unit.score(next.level, rest);
  }
  return score >= threshold;
}

// Whether the score stays up for the unit's shortest event, as far as can be seen.
bool lasts(const UnitModel& unit, double time, double rest, Future future) {
  // The last frames before a loss are the likeliest to be covered or badly tracked.
  const double last = future.levels.empty() ? time : future.levels.back().time;
  if (future.face_goes && last + unit.step_seconds < time + unit.shortest_seconds) return false;
  return std::ranges::all_of(future.levels, [&](const TimedLevel& next) {
    return next.time >= time + unit.shortest_seconds || unit.score(next.level, rest) >= release;
  });
}

float intensity_of(double score, bool present, double full_score) {
  if (!present) return static_cast<float>(std::clamp(score, 0.0, 0.99));
  return static_cast<float>(
      std::clamp(1 + 4 * (score - threshold) / (full_score - threshold), 1.0, 5.0));
}

}  // namespace

UnitCoder::UnitCoder(const UnitModel& unit, std::size_t index)
    : unit_(&unit), index_(index), filter_(unit.dynamics) {}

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

UnitCode UnitCoder::code(Moment moment, float level, double rest, Future future,
                         std::vector<Event>& ended) {
  const std::span later = future.levels.first(std::min(future.levels.size(), most_later_samples));
  const double score = unit_->score(level, rest);
  const bool alone = !motion_ && later.empty();
  Motion motion = motion_.value_or(Motion{moment.time - unit_->step_seconds, score});
  std::array<double, 2> now{};
  const double share = observe(motion, moment.time, score, now);
  filter_.step(now, share);
  motion_ = motion;

  // The HMM decides, within bounds that tie its events to the scale of the scores.
  const bool confirmed = event_ && peak_score_ >= threshold;
  bool present = confirmed ? score >= release : reaches_threshold(*unit_, score, rest, later);
  if (!event_) present = present && lasts(*unit_, moment.time, rest, future);
  if (present && !alone && (confirmed || !event_)) {
    std::array<double, 2 * most_later_samples> observations{};
    std::array<double, most_later_samples> shares{};
    for (std::size_t i = 0; i < later.size(); ++i) {
      shares[i] = observe(motion, later[i].time, unit_->score(later[i].level, rest),
                          std::span(observations).subspan(2 * i).first<2>());
    }
    present = filter_.smoothed(std::span(observations).first(2 * later.size()),
                               std::span(shares).first(later.size()))[0] < 0.5;
  }

  const float intensity = intensity_of(score, present, unit_->full_score);
  if (!present) {
    end_event(ended);
  } else if (!event_ || score > peak_score_) {
    event_ = {index_, event_ ? event_->onset : moment, moment, moment, intensity};
    peak_score_ = score;
  } else {
    event_->offset = moment;
  }
  return {level, static_cast<float>(score), static_cast<float>(now[1]), intensity, present};
}

void UnitCoder::end_event(std::vector<Event>& ended) {
  if (event_) ended.push_back(*event_);
  event_.reset();
}

void UnitCoder::interrupt(std::vector<Event>& ended) {
  end_event(ended);
  filter_.reset();
  motion_.reset();
}

}  // namespace facsfast
