// How the solver comes by its kernel rows. Nothing here changes a result.
#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "svm/smo.hpp"

namespace facsfast {

// One row of many features costs a pass over all the samples, which can serve several rows. So
// the rows likely to be needed next come with it, and more of them while the guesses prove good.
const float* Smo::row(std::size_t sample, std::size_t length) {
  if (std::exchange(variables_[sample].guessed, false)) ++good_guesses_;
  if (const float* stored = cache_.find(sample, length)) return stored;
  batch_.assign(1, sample);
  if (columns_.favours_batches()) {
    const bool trusted = 2 * good_guesses_ > guesses_;
    guess_rows(std::min(cache_.most_rows(), trusted ? KernelColumns::most_rows : panel_tile_rows));
  }
  // A short row is computed again if its variable reaches or leaves its cost.
  const std::size_t count = variables_.size();
  cache_.store(batch_, 2 * length > count ? count : length);
  return cache_.find(sample, length);
}

// Fills the batch up to `count` with the worst violators on each side that have no stored row.
void Smo::guess_rows(std::size_t count) {
  const std::size_t wanted = batch_.front();
  for (const bool rising : {true, false}) {
    const std::size_t room = rising ? count / 2 : count - batch_.size();
    if (room == 0) continue;
    const double direction = rising ? 1 : -1;
    double least = rising ? extremes_.lowest : -extremes_.highest;
    std::array<std::pair<double, std::size_t>, KernelColumns::most_rows + 1> worst;
    std::size_t found = 0;
    const auto& flags = rising ? may_rise_ : may_fall_;
    for (std::size_t i = active_; i-- > 0;) {
      const double violation = direction * residuals_[i];
      if ((unsigned{flags[i / 8]} >> i % 8 & static_cast<unsigned>(violation > least)) == 0)
        continue;
      if (i == wanted || cache_.holds(i) || std::ranges::count(batch_, i) > 0) continue;
      std::size_t place = found;
      for (; place > 0 && worst[place - 1].first < violation; --place)
        worst[place] = worst[place - 1];
      worst[place] = {violation, i};
      found = std::min(found + 1, room);
      if (found == room) least = worst[room - 1].first;
    }
    for (std::size_t i = 0; i < found; ++i) {
      batch_.push_back(worst[i].second);
      variables_[worst[i].second].guessed = true;
    }
    guesses_ += found;
  }
}

// sums[c] += weight * K(sample, member c) for the members from `begin`, storing no row. Rows are
// added in order, so that the sums do not depend on which of them were at hand.
void Smo::add_rows(std::span<WeightedRow> rows, std::size_t begin, double* sums) {
  const std::size_t end = columns_.members().size();
  const std::size_t most = columns_.favours_batches() ? KernelColumns::most_rows : 1;
  float* memory = passing_rows_.reserve(most * end);
  std::array<std::int64_t, KernelColumns::most_rows> samples{};
  std::array<float*, KernelColumns::most_rows> out{};
  while (!rows.empty()) {
    std::size_t taken = 0, missing = 0;
    for (; taken < rows.size() && missing < most; ++taken) {
      if (rows[taken].values != nullptr) continue;
      samples[missing] = rows[taken].sample;
      rows[taken].values = out[missing] = memory + missing * end;
      ++missing;
    }
    if (missing > 0) columns_.fill({samples.data(), missing}, begin, end, out.data());
    for (const WeightedRow& row : rows.first(taken)) {
      kernels_.add_row(row.values + begin, row.weight, end - begin, sums + begin);
    }
    rows = rows.subspan(taken);
  }
}

std::vector<double> Smo::margins_of(const SvmProblem& problem, const SvmSolution& solution) {
  std::vector<double> margins(problem.held_out.size(), solution.intercept);
  if (margins.empty()) return margins;
  std::vector<WeightedRow> support;
  for (std::size_t i = 0; i < problem.members.size(); ++i) {
    const double coefficient = solution.coefficients[i];
    if (coefficient != 0) support.push_back({problem.members[i], coefficient});
  }
  columns_.assign(problem.held_out);
  add_rows(support, 0, margins.data());
  return margins;
}

}  // namespace facsfast
