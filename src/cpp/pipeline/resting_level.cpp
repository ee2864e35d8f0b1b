#include <algorithm>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

constexpr std::size_t window_samples = 256;
constexpr double settling_seconds = 0.5;  // a shorter glimpse may be all expression

}  // namespace

RestingLevel::RestingLevel(const UnitModel& unit) : unit_(&unit), recent_(window_samples + 1) {
  sorted_.reserve(recent_.size());
}

void RestingLevel::reset() { sorted_.clear(); }

void RestingLevel::add(double time, float level) {
  // An action that would count on any face is no evidence of rest, however often it comes.
  if (unit_->score(level, unit_->rest_high) >= 1) return;
  if (sorted_.empty()) {
    first_time_ = time;
  } else if (time - last_time_ < unit_->rest_seconds / window_samples) {
    return;
  }
  last_time_ = time;
  while (!sorted_.empty() &&
         (sorted_.size() == recent_.size() || recent_[oldest_].time < time - unit_->rest_seconds)) {
    sorted_.erase(std::ranges::lower_bound(sorted_, recent_[oldest_].level));
    oldest_ = (oldest_ + 1) % recent_.size();
  }
  recent_[(oldest_ + sorted_.size()) % recent_.size()] = {time, level};
  sorted_.insert(std::ranges::upper_bound(sorted_, level), level);
}

double RestingLevel::value() const {
  if (sorted_.empty()) return unit_->rest_default;
  const auto rank =
      static_cast<std::size_t>(unit_->rest_quantile * static_cast<double>(sorted_.size() - 1));
  const double seen = std::clamp<double>(sorted_[rank], unit_->rest_low, unit_->rest_high);
  const double trust = std::min(1.0, (last_time_ - first_time_) / settling_seconds);
  return unit_->rest_default + trust * (seen - unit_->rest_default);
}

}  // namespace facsfast
