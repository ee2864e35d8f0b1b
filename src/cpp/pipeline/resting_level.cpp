#include <algorithm>
#include <utility>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

constexpr std::size_t window_samples = 256;
constexpr double settling_seconds = 0.5;  // a shorter glimpse may be all expression

}  // namespace

RestingLevel::RestingLevel(const RestRule& rule)
    : rule_(rule), recent_(window_samples + 1), value_(rule.initial) {
  sorted_.reserve(recent_.size());
}

void RestingLevel::reset() {
  sorted_.clear();
  last_frame_.reset();
  calm_seconds_ = 0;
  value_ = rule_.initial;
}

void RestingLevel::add(double time, float level, float calm) {
  calm_seconds_ += calm * (time - std::exchange(last_frame_, time).value_or(time));
  if (calm == 0) return;
  if (sorted_.empty() || time - last_sample_ >= rule_.seconds / window_samples) sample(time, level);
  const auto rank =
      static_cast<std::size_t>(rule_.quantile * static_cast<double>(sorted_.size() - 1));
  const double seen = std::clamp<double>(sorted_[rank], rule_.low, rule_.high);
  const double trust = std::min(1.0, calm_seconds_ / settling_seconds);
  value_ = rule_.initial + trust * (seen - rule_.initial);
}

void RestingLevel::sample(double time, float level) {
  last_sample_ = time;
  while (!sorted_.empty() &&
         (sorted_.size() == recent_.size() || recent_[oldest_].time < time - rule_.seconds)) {
    sorted_.erase(std::ranges::lower_bound(sorted_, recent_[oldest_].value));
    oldest_ = (oldest_ + 1) % recent_.size();
  }
  recent_[(oldest_ + sorted_.size()) % recent_.size()] = {time, level};
  sorted_.insert(std::ranges::upper_bound(sorted_, level), level);
}

}  // namespace facsfast
