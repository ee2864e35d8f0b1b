// Setting aside the samples that seem settled, and bringing them back.
#include <algorithm>
#include <utility>

#include "svm/smo.hpp"

namespace facsfast {

void Smo::set_active(std::size_t count) {
  active_ = count;
  std::ranges::fill(may_rise_, 0);
  std::ranges::fill(may_fall_, 0);
  for (std::size_t i = 0; i < count; ++i) write_flags(i);
  extremes_ = kernels_.extremes(active_samples());
}

void Smo::shrink() {
  const double highest = extremes_.highest, lowest = extremes_.lowest;
  if (!restored_near_end_ && highest - lowest <= 10 * settings_.tolerance) {
    restored_near_end_ = true;
    restore_all();
  }
  // On a bound, and with no partner for the one way that it can move.
  const auto settled = [&](std::size_t i) {
    if (variables_[i].is_free()) return false;
    return variables_[i].may_rise() ? residuals_[i] < lowest : residuals_[i] > highest;
  };
  std::size_t end = active_;
  for (std::size_t i = 0; i < end; ++i) {
    if (!settled(i)) continue;
    --end;
    while (end > i && settled(end)) --end;
    if (end == i) break;
    std::swap(variables_[i], variables_[end]);
    for (auto* values : {&residuals_, &diagonal_, &bound_margins_}) {
      std::swap((*values)[i], (*values)[end]);
    }
    cache_.swap(i, end);
  }
  if (end < active_) set_active(end);
}

// The residuals of samples set aside went stale. Free variables are always active.
void Smo::restore_all() {
  const std::size_t count = variables_.size();
  if (active_ == count) return;
  for (std::size_t i = active_; i < count; ++i) {
    residuals_[i] = variables_[i].sign - bound_margins_[i];
  }
  std::vector<WeightedRow> rows;
  for (std::size_t i = 0; i < active_; ++i) {
    if (!variables_[i].is_free()) continue;
    const double weight = -variables_[i].sign * variables_[i].alpha;
    rows.push_back({columns_.members()[i], weight, cache_.find(i, count)});
  }
  add_rows(rows, active_, residuals_.data());
  set_active(count);
}

}  // namespace facsfast
