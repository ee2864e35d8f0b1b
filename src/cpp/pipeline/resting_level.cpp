#include <algorithm>
#include <utility>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

// Samples stand for equal shares of a full window, and at first for shares of the time so far.
constexpr double window_shares = 256, early_shares = 32;
constexpr std::size_t most_samples = 512;
constexpr double settling_seconds = 0.5;  // a shorter glimpse may be all expression

}  // namespace

RestingLevel::RestingLevel(const RestRule& rule) : rule_(rule), value_(rule.initial) {
  samples_.reserve(most_samples);
}

void RestingLevel::reset() {
  samples_.clear();
  last_frame_.reset();
  calm_seconds_ = unsampled_seconds_ = 0;
  value_ = rule_.initial;
}

void RestingLevel::add(double time, float level, float calm) {
  const double longest = rule_.seconds / window_shares;
  const double step = time - std::exchange(last_frame_, time).value_or(time);
  const double seconds = calm * std::min(step, settling_seconds);
  if (!(seconds > 0)) return;
  calm_seconds_ += seconds;
  unsampled_seconds_ += seconds;
  if (unsampled_seconds_ < std::min(longest, calm_seconds_ / early_shares)) return;

  std::erase_if(samples_, [&](const Sample& each) { return each.time < time - rule_.seconds; });
  if (samples_.size() == most_samples) {
    samples_.erase(std::ranges::min_element(samples_, {}, &Sample::time));
  }
  samples_.insert(std::ranges::upper_bound(samples_, level, {}, &Sample::level),
                  {time, level, static_cast<float>(std::exchange(unsampled_seconds_, 0))});
  const double seen = std::clamp<double>(quantile(), rule_.low, rule_.high);
  const double trust = std::min(1.0, calm_seconds_ / settling_seconds);
  value_ = rule_.initial + trust * (seen - rule_.initial);
}

float RestingLevel::quantile() const {
  double total = 0;
  for (const Sample& each : samples_) total += each.seconds;
  double below = rule_.quantile * total;
  for (const Sample& each : samples_) {
    below -= each.seconds;
    if (below <= 0) return each.level;
  }
  return samples_.back().level;
}

}  // namespace facsfast
