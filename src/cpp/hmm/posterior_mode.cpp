#include "hmm/posterior_mode.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

using Values = std::vector<double>;

constexpr double least_count = 1e-5;

double element(std::span<const double> prior, std::size_t index) {
  return prior[prior.size() == 1 ? 0 : index];
}

// Zeros stay zero. A row without counts becomes NaN.
Values distributions(const Values& old, Values counts, std::span<const double> prior,
                     std::size_t size) {
  for (std::size_t i = 0; i < counts.size(); ++i) {
    counts[i] = old[i] == 0 ? 0 : std::max(counts[i] + (element(prior, i) - 1), 0.0);
  }
  for (double* row = counts.data(); row != counts.data() + counts.size(); row += size) {
    const double sum = std::accumulate(row, row + size, 0.0);
    std::for_each(row, row + size, [=](double& count) { count /= sum; });
  }
  return counts;
}

// About the new means, which are `shifts` from the old ones, with the prior means as data.
Values scatters(const HmmParameters& old, const HmmStatistics& sums, const Priors& priors,
                const Values& shifts) {
  Values result = sums.squares, gaps(shifts.size());
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    gaps[i] = old.means[i] - element(priors.means, i) + shifts[i];
  }
  const bool full = !old.factors.empty();
  double* entry = result.data();
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    const std::size_t state = i / old.features, first = full ? state * old.features : i;
    for (std::size_t j = first; j < first + (full ? old.features : 1); ++j) {
      *entry++ += sums.counts[state] * (shifts[i] * shifts[j]) +
                  priors.means_count * (gaps[i] * gaps[j]) -
                  (sums.offsets[i] * shifts[j] + sums.offsets[j] * shifts[i]);
    }
  }
  return result;
}

Values covariances(Values values, Values counts, const Priors& priors) {
  const std::size_t size = values.size() / counts.size();
  if (priors.pooling == Pooling::states) {
    for (std::size_t i = size; i < values.size(); ++i) values[i % size] += values[i];
    values.resize(size);
    counts = {std::accumulate(counts.begin(), counts.end(), 0.0)};
  }
  for (std::size_t owner = 0; owner < counts.size(); ++owner) {
    const std::span<double> own(&values[owner * size], size);
    for (std::size_t i = 0; i < size; ++i) {
      own[i] = (own[i] + element(priors.scatter, owner * size + i)) /
               (counts[owner] + priors.scatter_count);
    }
    if (priors.pooling != Pooling::features) continue;
    const double sum = std::accumulate(own.begin(), own.end(), 0.0);
    std::ranges::fill(own, sum / static_cast<double>(size));
  }
  return values;
}

}  // namespace

std::optional<PosteriorMode> posterior_mode(const HmmParameters& old, const HmmStatistics& sums,
                                            const Priors& priors, HmmUpdates updates) {
  require(old.mixtures == 1, "a posterior mode needs one Gaussian a state");
  const auto fits = [](std::span<const double> prior, std::size_t size) {
    return prior.size() == 1 || prior.size() == size;
  };
  const std::size_t sharers = priors.pooling == Pooling::states ? old.states : 1;
  require(fits(priors.start, old.states) && fits(priors.transitions, old.transitions.size()) &&
              fits(priors.means, old.means.size()) &&
              fits(priors.scatter, sums.squares.size() / sharers),
          "a prior must have one value, or one for each element of its parameter");
  if (std::ranges::min(sums.counts) < least_count) return std::nullopt;

  PosteriorMode mode;
  if (updates.start) mode.start = distributions(old.start, sums.start, priors.start, old.states);
  if (updates.transitions) {
    mode.transitions =
        distributions(old.transitions, sums.transitions, priors.transitions, old.states);
  }
  Values shifts(old.means.size());
  for (std::size_t i = 0; updates.means && i < shifts.size(); ++i) {
    const double pull = priors.means_count * (element(priors.means, i) - old.means[i]);
    shifts[i] = (sums.offsets[i] + pull) / (sums.counts[i / old.features] + priors.means_count);
    mode.means.push_back(old.means[i] + shifts[i]);
  }
  if (updates.variances) {
    mode.covariances = covariances(scatters(old, sums, priors, shifts), sums.counts, priors);
  }
  for (const Values* values : {&mode.start, &mode.transitions, &mode.means, &mode.covariances}) {
    if (!std::ranges::all_of(*values, [](double v) { return std::isfinite(v); }))
      return std::nullopt;
  }
  return mode;
}

}  // namespace facsfast::hmm
