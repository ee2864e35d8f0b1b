// From SVM margins over time to scores, intensities and onset-apex-offset events.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "facsfast/hmm.hpp"

namespace facsfast {

constexpr double threshold_score = 1;
constexpr double release_score = 0.7;  // below the threshold, so that noise does not split an event
constexpr double deepest_dip = 0.3;    // that an event survives, if it is soon over

// The resting level is a quantile of the levels in a window of time, held within the range that
// resting faces span. The bound is what keeps an expression held throughout from vanishing.
struct RestRule {
  double quantile, seconds, low, high;
  double initial;  // for a person who has only just been seen
};

// For a unit whose sides are told apart. Its lean is half of the left's level less the right's.
struct SideModel {
  std::size_t output;  // the SVM's, for the lean
  RestRule rest;
  double noise;  // a lean smaller than this counts for little
};

// How one action unit is read from its SVM. A level is gain * margin + offset; a score is the level
// above the person's resting level, on a scale where 1 is the threshold of presence.
struct UnitModel {
  std::string name;
  double gain, offset;
  double full_score;  // the score of intensity 5
  RestRule rest;
  // For an action that ends at a limit, as lids do: 1 / the level there. The nearer to it a person
  // rests, the less they can move, so their threshold shrinks in proportion. Otherwise 0.
  double rest_slope;
  // The threshold grows by this share for each unit of the squared sine of the head's turn.
  double turn_doubt;
  // Observes (score, change in score per step). State 0 is rest; the others make an event.
  Hmm dynamics;
  double step_seconds;
  double shortest_seconds;  // a briefer rise starts no event, where the future can be seen
  double wait_seconds;      // where it cannot, the unit is present only after so long
  double longest_seconds;   // a rise that keeps both sides at the threshold for longer is no event
  double still_score;       // the threshold in a lone frame, which shows no motion
  double
      least_peak;  // in video, whose many frames give noise many chances, an event must reach this
  std::optional<std::size_t> zone;  // where it shows
  std::optional<SideModel> sides;
  // For one that needs both sides, as shut eyes do: another unit's lean, on this one's scale.
  struct Unevenness {
    std::size_t output;
    double gain, noise;
  };
  std::optional<Unevenness> unevenness;
  // A unit that resembles this one. Its level above the threshold, times the gain, is taken off.
  struct Rival {
    std::size_t unit;
    double gain;
  };
  std::optional<Rival> rival{};

  bool is_brief() const { return std::isfinite(longest_seconds); }

  // The rise in level that makes a score of 1.
  double scale(double rest_level) const { return std::max(1 - rest_slope * rest_level, 0.25); }
};

struct Code {
  float score;      // NaN if the evidence is hidden
  float intensity;  // 1-5 when present, below 1 when not
  bool present;
};

struct UnitCode : Code {
  float change;
  std::array<Code, 2> sides;  // the subject's right and left
};

struct Moment {
  std::int64_t frame;  // from 1
  double time;
};

struct TimedValue {
  double time;
  float value;
};

enum class Side : std::uint8_t { unknown = 0, right = 1, left = 2, both = 3 };

struct Event {
  std::size_t unit;
  Moment onset, apex, offset;  // the first, highest and last frame in which the unit is present
  float peak;                  // intensity at the apex
  Side side;                   // those that took part; unknown if one did, and the other was hidden
  // Of a smile: whether AU06 was present at its apex. Empty if that is not known.
  std::optional<bool> duchenne;
};

// A quantile of the levels in a moving window of time, in constant memory.
class RestingLevel {
 public:
  explicit RestingLevel(const RestRule& rule);

  // `calm` is how surely the frame is at rest, from 0 to 1. The value leaves the rule's initial
  // one as calm time adds up, so that no single frame decides it.
  void add(double time, float level, float calm);
  double value() const { return value_; }
  void reset();

 private:
  struct Sample {
    double time;
    float level, seconds;  // of calm time that it stands for
  };
  float quantile() const;

  RestRule rule_;
  std::vector<Sample> samples_;  // in order of level
  std::optional<double> last_frame_;
  double calm_seconds_ = 0, unsampled_seconds_ = 0, value_;
};

// A frame's scores on the subject's right and left. NaN marks a hidden side, but not both.
using SideScores = std::array<float, 2>;

struct LaterScore : TimedValue {
  float lower_side;
};

// What is known of the frames after one.
struct Future {
  bool awaited;                        // false if frames are coded as they come
  std::span<const LaterScore> scores;  // of those that follow without a gap
  bool face_goes;                      // straight after them
};

// Codes one unit, frame by frame. The model must outlive it.
class UnitCoder {
 public:
  UnitCoder(const UnitModel& unit, std::size_t index);

  static constexpr std::size_t most_later_samples = 64;
  static constexpr double smoothing_seconds = 0.3;  // how far the HMM sees ahead

  // How far ahead code() can use. Below deepest_dip it uses no future at all.
  double horizon() const;

  // An event that has just ended is added to `ended`.
  UnitCode code(Moment moment, SideScores scores, Future future, std::vector<Event>& ended);

  // The event that the last frame was part of, if any.
  std::optional<Event>& event() { return event_; }

  // The face is gone: ends any event, and forgets the motion.
  void interrupt(std::vector<Event>& ended);

 private:
  struct Motion {
    double time, lagged_score;
  };
  // Writes the HMM's observation, and returns the share of a model step that has passed.
  double observe(Motion& motion, double time, double score, std::span<double, 2> out) const;
  bool fits_in_time(LaterScore now, const Future& future, bool alone);
  bool hmm_agrees(Motion motion, std::span<const LaterScore> later);
  void code_sides(SideScores scores, UnitCode& code);
  void end_event(std::vector<Event>& ended);

  const UnitModel* unit_;
  std::size_t index_;
  HmmFilter filter_;
  std::optional<Motion> motion_;
  std::optional<Event> event_;
  double peak_score_ = 0, last_at_threshold_ = 0;
  std::optional<double> at_threshold_since_;
  bool too_long_ = false, from_lone_frame_ = false;
  unsigned active_sides_ = 0, joined_sides_ = 0, seen_sides_ = 0;  // bits as in Side
};

}  // namespace facsfast
