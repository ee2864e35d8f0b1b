#include "facsfast/pipeline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double longest_delay = 60;        // seconds
constexpr std::int64_t most_held = 20'000;  // frames; bounds memory if the clock stands still
constexpr double smoothing_seconds = 0.3;   // how far the HMMs see ahead
constexpr double longest_absence = 2;       // seconds, after which a face may be someone else's

}  // namespace

Pipeline::Pipeline(const Model& model, PipelineSettings settings)
    : model_(&model),
      settings_(std::move(settings)),
      extractor_(model.features),
      margins_(model.units.size()),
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
  require(std::isfinite(time), "timestamp must be finite");
  std::optional<Pose> pose;
  if (!landmarks.empty()) {
    require_size(landmarks.size(), model_->features.geometry_size(), "landmarks");
    follow_person(landmarks, time);
    pose = extractor_.extract(image, landmarks, settings_.camera);
    if (pose) model_->classifier.decide(extractor_.features(), margins_);
  }
  hold(time, confidence, pose, margins_);
}

void Pipeline::push_margins(std::span<const float> margins, double time) {
  require(std::isfinite(time), "timestamp must be finite");
  if (margins.empty()) return hold(time, 0, {}, margins);
  require_size(margins.size(), units_.size(), "margins");
  hold(time, 1, Pose{}, margins);
}

// One person's shape and resting levels must not be carried over to the next.
void Pipeline::follow_person(std::span<const double> landmarks, double time) {
  const std::span rigid = model_->features.warp.head().rigid();
  const auto count = static_cast<double>(rigid.size());
  double x = 0, y = 0, squares = 0;
  for (const std::int32_t index : rigid) {
    const std::span point = landmarks.subspan(2 * static_cast<std::size_t>(index), 2);
    x += point[0] / count;
    y += point[1] / count;
    squares += (point[0] * point[0] + point[1] * point[1]) / count;
  }
  const Sighting now{time, x, y, std::sqrt(squares - x * x - y * y)};
  if (!(now.size > 0 && std::isfinite(now.size))) return;
  if (const std::optional last = std::exchange(last_sighting_, now)) {
    // In head sizes (about 5 cm): one at once, and as far as a brisk movement goes in the time.
    const double elapsed = now.time - last->time, reach = 1 + 15 * elapsed;
    if (elapsed < 0 || elapsed > longest_absence ||
        std::hypot(now.x - last->x, now.y - last->y) > reach * last->size ||
        std::abs(std::log(now.size / last->size)) > 0.15 * reach) {
      ++person_;
      extractor_.reset();
    }
  }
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
  if (settings_.look_ahead && !finished_ && pushed_ - popped_ < most_held &&
      held_[slot(pushed_ - 1)].time < frame.time + delay_) {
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
  return unit.coder.code({popped_ + 1, frame.time}, level(popped_), rest,
                         std::span(later).first(known), ended_);
}

std::span<const Event> Pipeline::end_events() {
  ended_.clear();
  for (Unit& unit : units_) unit.coder.interrupt(ended_);
  return ended_;
}

}  // namespace facsfast
