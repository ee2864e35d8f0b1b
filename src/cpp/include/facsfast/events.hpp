// From SVM margins over time to scores, intensities and onset-apex-offset events.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "facsfast/hmm.hpp"

namespace facsfast {

// How one action unit is read from its SVM. A level is gain * margin + offset; a score is the level
// above the person's resting level, on a scale where 1 is the threshold of presence.
struct UnitModel {
  std::string name;
  double gain, offset;
  double full_score;  // the score of intensity 5
  // The resting level is a quantile of the levels in a window of time, held within the range that
  // resting faces span. The bound is what keeps an expression held throughout from vanishing.
  double rest_quantile, rest_seconds, rest_low, rest_high;
  double rest_default;  // for a person who has only just been seen
  // For an action that ends at a limit, as lids do: 1 / the level there. The nearer to it a person
  // rests, the less they can move, so their threshold shrinks in proportion. Otherwise 0.
  double rest_slope;
  // Observes (score, change in score per step). State 0 is rest; the others make an event.
  Hmm dynamics;
  double step_seconds;
  double shortest_seconds;  // a briefer rise starts no event, where the future can be seen

  double score(double level, double rest) const {
    return (level - rest) / std::max(1 - rest_slope * rest, 0.25);
  }
};

struct UnitCode {
  float level, score, change;
  float intensity;  // 1-5 when present, below 1 when not
  bool present;
};

struct Moment {
  std::int64_t frame;  // from 1
  double time;
};

struct TimedLevel {
  double time;
  float level;
};

struct Event {
  std::size_t unit;
  Moment onset, apex, offset;  // the first, highest and last frame in which the unit is present
  float peak;                  // intensity at the apex
};

// A quantile of the levels in a moving window of time, in constant memory.
class RestingLevel {
 public:
  explicit RestingLevel(const UnitModel& unit);
  void add(double time, float level);
  double value() const;
  void reset();

 private:
  const UnitModel* unit_;
  std::vector<TimedLevel> recent_;  // a ring
  std::vector<float> sorted_;
  std::size_t oldest_ = 0;
  double first_time_ = 0, last_time_ = 0;
};

// What is known of the frames after one.
struct Future {
  std::span<const TimedLevel> levels;  // of those that follow without a gap
  bool face_goes;                      // straight after them
};

// Codes one unit, frame by frame. The model must outlive it.
class UnitCoder {
 public:
  UnitCoder(const UnitModel& unit, std::size_t index);

  static constexpr std::size_t most_later_samples = 64;

  // An event that has just ended is added to `ended`.
  UnitCode code(Moment moment, float level, double rest, Future future, std::vector<Event>& ended);

  // The face is gone: ends any event, and forgets the motion.
  void interrupt(std::vector<Event>& ended);

 private:
  struct Motion {
    double time, lagged_score;
  };
  // Writes the HMM's observation, and returns the share of a model step that has passed.
  double observe(Motion& motion, double time, double score, std::span<double, 2> out) const;
  void end_event(std::vector<Event>& ended);

  const UnitModel* unit_;
  std::size_t index_;
  HmmFilter filter_;
  std::optional<Motion> motion_;
  std::optional<Event> event_;
  double peak_score_ = 0;
};

}  // namespace facsfast
