#include <algorithm>

#include "facsfast/events.hpp"

namespace facsfast {
namespace {

constexpr std::size_t window_samples = 256;
constexpr double settling_seconds = 0.5;  // a shorter glimpse may be all expression

}  // namespace

RestingLevel::RestingLevel(const RestRule& rule) : rule_(rule), recent_(window_samples + 1) {
  sorted_.reserve(recent_.size());
}

void RestingLevel::reset() { sorted_.clear(); }

void RestingLevel::add(double time, float level) {
  if (sorted_.empty()) {
    first_time_ = time;
  } else if (time - last_time_ < rule_.seconds / window_samples) {
    return;
  }
  last_time_ = time;
  while (!sorted_.empty() &&
         (sorted_.size() == recent_.size() || recent_[oldest_].time < time - rule_.seconds)) {
    sorted_.erase(std::ranges::lower_bound(sorted_, recent_[oldest_].value));
    oldest_ = (oldest_ + 1) % recent_.size();
  }
  recent_[(oldest_ + sorted_.size()) % recent_.size()] = {time, level};
  sorted_.insert(std::ranges::upper_bound(sorted_, level), level);
}

double RestingLevel::value() const {
  if (sorted_.empty()) return rule_.initial;
  const auto rank =
      static_cast<std::size_t>(rule_.quantile * static_cast<double>(sorted_.size() - 1));
  const double seen = std::clamp<double>(sorted_[rank], rule_.low, rule_.high);
  const double trust = std::min(1.0, (last_time_ - first_time_) / settling_seconds);
  return rule_.initial + trust * (seen - rule_.initial);
}

}  // namespace facsfast
