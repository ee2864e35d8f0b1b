#include "facsfast/pipeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double longest_delay = 60;        // seconds
constexpr std::int64_t most_held = 20'000;  // frames; bounds memory if the clock crawls
constexpr double smoothing_seconds = 0.3;   // how far the HMMs see ahead
constexpr double longest_absence = 2;       // seconds, after which a face may be someone else's
// Two people in one studio differ by 0.28 or more, and calm frames of one person by under 0.25.
constexpr double least_change_of_person = 0.28;
constexpr std::size_t look_step = 17;

}  // namespace

Pipeline::Pipeline(const Model& model, PipelineSettings settings)
    : model_(&model),
      settings_(std::move(settings)),
      extractor_(model.features),
      margins_(model.units.size()),
      last_look_(model.features.gabor.output_size() / look_step),
      held_(1),
      levels_(model.units.size()),
      codes_(model.units.size()) {
  if (!settings_.neutral_levels.empty()) {
    require_size(settings_.neutral_levels.size(), model.units.size(), "neutral_levels");
    require_finite(settings_.neutral_levels, "neutral_levels");
  }
  ended_.reserve(2 * model.units.size());
  for (const UnitModel& unit : model.units) {
    units_.push_back({RestingLevel(unit), UnitCoder(unit, units_.size())});
    if (settings_.look_ahead) {
      delay_ =
          std::max(delay_, std::clamp(unit.rest_seconds / 2, smoothing_seconds, longest_delay));
    }
  }
}

void Pipeline::push(const ImageView& image, std::span<const double> landmarks, double time,
                    double confidence) {
  check_clock(time);
  require(std::isfinite(confidence), "confidence must be finite");
  std::optional<Pose> pose;
  if (!landmarks.empty()) {
    pose = extractor_.extract(image, landmarks, settings_.camera);
    // One person's shape and resting levels must not be carried over to the next.
    const bool cut = pose && looks_different();
    if (pose && (breaks_in_time(time) || cut)) {
      ++person_;
      extractor_.reset();
      pose = extractor_.extract(image, landmarks, settings_.camera);
    }
    if (pose) model_->classifier.decide(extractor_.features(), margins_);
  }
  measured_ = pose.has_value();
  hold(time, confidence, pose, margins_);
}

void Pipeline::push_margins(std::span<const float> margins, double time, bool new_person) {
  check_clock(time);
  if (margins.empty()) return hold(time, 0, {}, margins);
  require_size(margins.size(), units_.size(), "margins");
  if (breaks_in_time(time) || new_person) ++person_;
  hold(time, 1, Pose{}, margins);
}

void Pipeline::check_clock(double time) {
  require(std::isfinite(time), "timestamp must be finite");
  const int frames = time == last_time_ ? frames_at_that_time_ + 1 : 1;
  require(frames <= 10, "over 10 frames have the same timestamp; it must advance, in seconds");
  last_time_ = time;
  frames_at_that_time_ = frames;
}

bool Pipeline::breaks_in_time(double time) {
  const std::optional before = std::exchange(last_seen_, time);
  return before && (time < *before || time - *before > longest_absence);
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

void Pipeline::hold(double time, double confidence, const std::optional<Pose>& pose,
                    std::span<const float> margins) {
  const std::size_t count = units_.size(), capacity = held_.size();
  if (std::cmp_equal(pushed_ - popped_, capacity)) {
    // With two copies end to end, every frame is in its slot of the doubled ring too.
    held_.resize(2 * capacity);
    levels_.resize(2 * capacity * count);
    std::ranges::copy(std::span(held_).first(capacity), &held_[capacity]);
    std::ranges::copy(std::span(levels_).first(capacity * count), &levels_[capacity * count]);
  }
  if (pose) {
    const std::span levels = std::span(levels_).subspan(slot(pushed_) * count, count);
    for (std::size_t i = 0; i < count; ++i) {
      levels[i] = static_cast<float>(model_->units[i].gain * margins[i] + model_->units[i].offset);
    }
    require_finite(levels, "margins");
  }
  held_[slot(pushed_++)] = {time, confidence, pose, person_};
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
  for (std::size_t i = 0; i < units_.size(); ++i) {
    if (new_person) units_[i].rest.reset();
    if (new_person || !frame.pose) units_[i].coder.interrupt(ended_);
    if (frame.pose) codes_[i] = code_unit(i);
  }
  ++popped_;
  return CodedFrame{{popped_, frame.time},
                    frame.confidence,
                    frame.pose,
                    std::span(codes_).first(frame.pose ? codes_.size() : 0),
                    ended_};
}

UnitCode Pipeline::code_unit(std::size_t index) {
  Unit& unit = units_[index];
  const Held& frame = held_[slot(popped_)];
  const auto level = [&](std::int64_t at) { return levels_[slot(at) * units_.size() + index]; };
  const auto in_view = [&](std::int64_t at, double seconds) {
    return at < (settings_.look_ahead ? pushed_ : popped_ + 1) &&
           held_[slot(at)].person == frame.person && held_[slot(at)].time <= frame.time + seconds;
  };

  const double half_window = std::min(model_->units[index].rest_seconds / 2, longest_delay);
  std::int64_t& next = unit.next_to_add;
  for (next = std::max(next, popped_); in_view(next, half_window); ++next) {
    if (held_[slot(next)].pose) unit.rest.add(held_[slot(next)].time, level(next));
  }
  const double rest =
      settings_.neutral_levels.empty() ? unit.rest.value() : settings_.neutral_levels[index];

  std::array<TimedLevel, UnitCoder::most_later_samples> later;
  std::size_t known = 0;
  for (std::int64_t at = popped_ + 1;
       known < later.size() && in_view(at, smoothing_seconds) && held_[slot(at)].pose; ++at) {
    later[known++] = {held_[slot(at)].time, level(at)};
  }
  // A clip of one frame is a still, and is judged as it stands.
  const std::int64_t after = popped_ + 1 + static_cast<std::int64_t>(known);
  const bool face_goes =
      settings_.look_ahead && pushed_ > 1 &&
      (after == pushed_ || !held_[slot(after)].pose || held_[slot(after)].person != frame.person);
  return unit.coder.code({popped_ + 1, frame.time}, level(popped_), rest,
                         {std::span(later).first(known), face_goes}, ended_);
}

std::span<const Event> Pipeline::end_events() {
  ended_.clear();
  for (Unit& unit : units_) unit.coder.interrupt(ended_);
  return ended_;
}

}  // namespace facsfast
