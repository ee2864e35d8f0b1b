#include "facsfast/pipeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double longest_delay = 60;        // seconds
constexpr std::int64_t most_held = 20'000;  // frames; bounds memory if the clock crawls
constexpr double longest_absence = 2;       // seconds, after which a face may be someone else's
constexpr double least_leap = 4;            // seconds; a frame at 240 Hz lasts as many milliseconds
// Two people in one studio differ by 0.28 or more, and calm frames of one person by under 0.25.
constexpr double least_change_of_person = 0.28;
constexpr std::size_t look_step = 17;
constexpr double most_hidden_share = 0.5;  // of a part that still counts as seen
constexpr float unknown = std::numeric_limits<float>::quiet_NaN();

}  // namespace

Pipeline::Pipeline(const Model& model, PipelineSettings settings)
    : model_(&model),
      settings_(std::move(settings)),
      extractor_(model.features),
      margins_(model.outputs()),
      covers_(model.features.parts()),
      last_look_(model.features.gabor.output_size() / look_step),
      held_(1),
      levels_(model.levels),
      shown_levels_(model.levels),
      codes_(model.units.size()) {
  if (!settings_.neutral_levels.empty()) {
    require_size(settings_.neutral_levels.size(), model.levels, "neutral_levels");
    require(std::ranges::none_of(settings_.neutral_levels, [](float x) { return std::isinf(x); }),
            "neutral_levels contains infinity");
  }
  if (!settings_.layout.empty()) map_.emplace(settings_.layout, model.features.warp.head());
  ended_.reserve(2 * model.units.size());
  for (const UnitModel& unit : model.units) {
    const std::size_t index = units_.size();
    units_.push_back({UnitScorer(unit, index, settings_.neutral_levels), UnitCoder(unit, index)});
    if (settings_.look_ahead) {
      const double wanted = std::max(unit.rest.seconds / 2, units_.back().coder.horizon());
      delay_ = std::max(delay_, std::min(wanted, longest_delay));
    }
  }
}

void Pipeline::push(const ImageView& image, std::span<const double> landmarks, double time,
                    double confidence, const ImageView* mask) {
  check_clock(time);
  require(std::isfinite(confidence), "confidence must be finite");
  std::optional<Pose> pose;
  if (!landmarks.empty()) {
    if (map_) landmarks = map_->apply(landmarks);
    pose = extractor_.extract(image, landmarks, settings_.camera, mask);
    // One person's shape and resting levels must not be carried over to the next.
    const bool cut = pose && looks_different() && (measured_ || !settings_.one_person);
    if (pose && (breaks_in_time(time) || cut)) {
      ++person_;
      extractor_.reset();
      std::ranges::fill(covers_, CoverWatch());
      pose = extractor_.extract(image, landmarks, settings_.camera, mask);
    }
  }
  measured_ = pose.has_value();
  const Parts hidden = pose ? classify() : 0;
  hold({time, confidence, pose, person_, hidden, extractor_.turn()}, margins_);
}

// Sets the margins, and returns the parts that do not show.
Parts Pipeline::classify() {
  model_->decide(extractor_.features(), margins_);
  Parts hidden = 0, covered = 0;
  for (std::size_t part = 0; part < model_->features.parts(); ++part) {
    if (extractor_.hidden_share(part) > most_hidden_share) {
      hidden |= 1U << part;
    } else if (covers_[part].covered(margins_[model_->levels + part])) {
      covered |= 1U << part;
    }
  }
  const std::optional<OcclusionPlan>& occlusion = model_->features.occlusion;
  if (covered == 0 || !occlusion) return hidden;
  const Parts disturbed = occlusion->with_adjoining(covered);
  extractor_.hide(disturbed);
  model_->decide(extractor_.features(), margins_);
  return hidden | disturbed;
}

void Pipeline::push_margins(std::span<const float> margins, double time, bool new_person) {
  check_clock(time);
  if (margins.empty()) return hold({time, 0, {}, person_, 0, 0}, margins);
  require_size(margins.size(), model_->levels, "margins");
  if (breaks_in_time(time) || new_person) ++person_;
  hold({time, 1, Pose{}, person_, 0, 0}, margins);
}

void Pipeline::check_clock(double time) {
  require(std::isfinite(time), "timestamp must be finite");
  const int frames = time == last_time_ ? frames_at_that_time_ + 1 : 1;
  require(frames <= 10, "over 10 frames have the same timestamp; it must advance, in seconds");
  // A clock in milliseconds would spoil every event in silence. A file's is known to be right.
  const bool leap = pushed_ > 0 && time - last_time_ >= least_leap && !settings_.look_ahead;
  leaps_ = leap ? leaps_ + 1 : 0;
  last_time_ = time;
  frames_at_that_time_ = frames;
  require(leaps_ < 10, "timestamp advances by 4 or more a frame, but must be in seconds");
}

bool Pipeline::breaks_in_time(double time) {
  const std::optional before = std::exchange(last_seen_, time);
  return before && (time < *before || (time - *before > longest_absence && !settings_.one_person));
}

bool Pipeline::looks_different() {
  const std::span features = extractor_.features();
  float difference = 0, total = 0;
  for (std::size_t i = 0; i < last_look_.size(); ++i) {
    const float now = features[i * look_step];
    difference += std::abs(now - std::exchange(last_look_[i], now));
    total += std::abs(now);
  }
  const double change = last_seen_ && total > 0 ? difference / total : 0;
  // Blur and fast turns change one person's looks as much as a cut does, but they build up.
  const bool sudden = change > std::max(least_change_of_person, 3 * usual_change_);
  usual_change_ = last_seen_ ? (usual_change_ + change) / 2 : least_change_of_person;
  return sudden;
}

void Pipeline::hold(const Held& frame, std::span<const float> margins) {
  const std::size_t count = model_->levels, capacity = held_.size();
  if (std::cmp_equal(pushed_ - popped_, capacity)) {
    // With two copies end to end, every frame is in its slot of the doubled ring too.
    held_.resize(2 * capacity);
    levels_.resize(2 * capacity * count);
    std::ranges::copy(std::span(held_).first(capacity), &held_[capacity]);
    std::ranges::copy(std::span(levels_).first(capacity * count), &levels_[capacity * count]);
  }
  if (frame.pose) {
    const std::span levels = std::span(levels_).subspan(slot(pushed_) * count, count);
    for (std::size_t i = 0; i < units_.size(); ++i) {
      const UnitModel& unit = model_->units[i];
      levels[i] = static_cast<float>(unit.gain * margins[i] + unit.offset);
      if (!unit.sides) continue;
      levels[unit.sides->output] = static_cast<float>(unit.gain * margins[unit.sides->output]);
    }
    for (std::size_t i = 0; i < units_.size(); ++i) {
      if (const std::optional<UnitModel::Rival>& rival = model_->units[i].rival) {
        const double excess = std::max(levels[rival->unit] - threshold_score, 0.0);
        levels[i] -= static_cast<float>(rival->gain * excess);
      }
    }
    require_finite(levels, "margins");
  }
  Held& held = held_[slot(pushed_)] = frame;
  held.calm.fill(1);
  for (std::size_t i = 0; frame.pose && i < units_.size(); ++i) {
    const std::optional<std::size_t> zone = model_->units[i].zone;
    if (!zone || !units_[i].scorer.sees(evidence(pushed_))) continue;
    held.calm[*zone] = std::min(held.calm[*zone], units_[i].scorer.calmness(evidence(pushed_)));
  }
  ++pushed_;
  finished_ = false;
}

std::optional<CodedFrame> Pipeline::pop() {
  if (popped_ == pushed_) return {};
  const Held& frame = held_[slot(popped_)];
  const Held& newest = held_[slot(pushed_ - 1)];
  if (settings_.look_ahead && !finished_ && pushed_ - popped_ < most_held &&
      newest.person == frame.person && newest.time < frame.time + delay_) {
    return {};
  }
  ended_.clear();
  const bool new_person = std::exchange(coded_person_, frame.person) != frame.person;
  std::ranges::copy(evidence(popped_).levels, shown_levels_.begin());
  for (std::size_t i = 0; i < units_.size(); ++i) {
    if (new_person) units_[i].scorer.reset();
    if (new_person || !frame.pose) units_[i].coder.interrupt(ended_);
    if (frame.pose) codes_[i] = code_unit(i);
  }
  ++popped_;
  if (model_->smile && model_->cheek_raise) {
    std::optional<Event>& smile = units_[*model_->smile].coder.event();
    const UnitCode& cheeks = codes_[*model_->cheek_raise];
    if (smile && smile->apex.frame == popped_ && !std::isnan(cheeks.score)) {
      smile->duchenne = cheeks.present;
    }
  }
  return CodedFrame{{popped_, frame.time},
                    frame.confidence,
                    frame.pose,
                    std::span(shown_levels_).first(frame.pose ? shown_levels_.size() : 0),
                    std::span(codes_).first(frame.pose ? codes_.size() : 0),
                    ended_};
}

Evidence Pipeline::evidence(std::int64_t frame) const {
  const Held& held = held_[slot(frame)];
  return {std::span(levels_).subspan(slot(frame) * model_->levels, model_->levels), held.hidden,
          held.calm, std::max(held.turn - model_->frontal_turn, 0.0)};
}

UnitCode Pipeline::code_unit(std::size_t index) {
  Unit& unit = units_[index];
  const UnitModel& model = model_->units[index];
  const Held& frame = held_[slot(popped_)];
  const std::int64_t end = settings_.look_ahead ? pushed_ : popped_ + 1;
  const auto within = [&](std::int64_t at, double seconds) {
    return at < end && held_[slot(at)].person == frame.person &&
           held_[slot(at)].time <= frame.time + seconds;
  };
  const auto shows = [&](std::int64_t at) {
    const Held& other = held_[slot(at)];
    return at < end && other.person == frame.person && other.pose &&
           other.turn <= model_->widest_turn && unit.scorer.sees(evidence(at));
  };

  const double half_window = std::min(model.rest.seconds / 2, longest_delay);
  std::int64_t& next = unit.next_to_add;
  for (next = std::max(next, popped_); within(next, half_window); ++next) {
    if (shows(next)) unit.scorer.adapt(held_[slot(next)].time, evidence(next));
  }
  if (!shows(popped_)) {
    unit.coder.interrupt(ended_);
    shown_levels_[index] = unknown;
    if (model.sides) shown_levels_[model.sides->output] = unknown;
    constexpr Code empty{unknown, unknown, false};
    return {empty, unknown, {empty, empty}};
  }

  const SideScores scores = unit.scorer.scores(evidence(popped_));
  std::array<LaterScore, UnitCoder::most_later_samples> later;
  std::size_t known = 0;
  bool face_goes = false;
  if (settings_.look_ahead && std::fmax(scores[0], scores[1]) >= deepest_dip) {
    const double horizon = unit.coder.horizon(), least_step = horizon / later.size();
    std::int64_t at = popped_ + 1;
    float lowest = unknown;  // at a high rate, one sample stands for several frames
    for (double last = frame.time; known < later.size() && shows(at) && within(at, horizon); ++at) {
      const double time = held_[slot(at)].time;
      const auto [right, left] = unit.scorer.scores(evidence(at));
      lowest = std::fmin(lowest, std::fmax(right, left));
      if (time > last && time < last + least_step) continue;
      later[known++] = {{last = time, std::exchange(lowest, unknown)}, std::fmin(right, left)};
    }
    face_goes = pushed_ > 1 && !shows(at);  // a clip of one frame is a still, judged as it stands
  }
  return unit.coder.code({popped_ + 1, frame.time}, scores,
                         {settings_.look_ahead, std::span(later).first(known), face_goes}, ended_);
}

std::span<const Event> Pipeline::end_events() {
  ended_.clear();
  for (Unit& unit : units_) unit.coder.interrupt(ended_);
  return ended_;
}

}  // namespace facsfast
