// One step of expectation-maximisation, for diagonal covariances.
#include <algorithm>
#include <numeric>

#include "hmm/tables.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

// An expected count below this is no data, and leaves its parameters as they were.
constexpr double least_count = 1e-12;

double total(const double* counts, std::size_t size) {
  return std::accumulate(counts, counts + size, 0.0);
}

// Sets each row of `size` probabilities from its counts, unless there are none.
void estimate(const std::vector<double>& counts, std::size_t size,
              std::vector<double>& probabilities) {
  for (std::size_t first = 0; first < counts.size(); first += size) {
    const double sum = total(&counts[first], size);
    if (sum < least_count) continue;
    for (std::size_t i = first; i < first + size; ++i) probabilities[i] = counts[i] / sum;
  }
}

// Moments are taken about the old mean, so an offset in the data cancels nothing. A mean that
// moves by k standard deviations leaves a relative error of about 1e-16 k^2 in that step's
// variance.
void estimate_gaussians(const HmmStatistics& sums, std::span<const double> variance_floor,
                        HmmUpdates updates, HmmParameters& next) {
  for (std::size_t component = 0; component < sums.counts.size(); ++component) {
    const double count = sums.counts[component];
    if (count < least_count) continue;
    for (std::size_t f = 0, i = component * next.features; f < next.features; ++f, ++i) {
      const double shift = updates.means ? sums.offsets[i] / count : 0;
      next.means[i] = std::clamp(next.means[i] + shift, -hmm::largest_value, hmm::largest_value);
      if (!updates.variances) continue;
      next.variances[i] = std::max(sums.squares[i] / count - shift * shift, variance_floor[f]);
    }
  }
}

}  // namespace

HmmReestimate Hmm::reestimate(std::span<const double> observations,
                              std::span<const std::size_t> lengths,
                              std::span<const double> variance_floor, HmmUpdates updates) const {
  require(parameters().factors.empty(), "a Baum-Welch step needs diagonal covariances");
  require_size(variance_floor.size(), parameters().features, "variance_floor");
  hmm::require_variances(variance_floor, "variance_floor");
  const HmmStatistics sums = expect(observations, lengths);

  HmmReestimate result{parameters(), sums.log_likelihood, {}};
  HmmParameters& next = result.parameters;
  if (updates.start) estimate(sums.start, next.states, next.start);
  if (updates.transitions) estimate(sums.transitions, next.states, next.transitions);
  if (updates.weights) estimate(sums.counts, next.mixtures, next.weights);
  estimate_gaussians(sums, variance_floor, updates, next);
  for (std::size_t s = 0; s < next.states; ++s) {
    if (total(&sums.counts[s * next.mixtures], next.mixtures) < least_count) {
      result.unvisited.push_back(s);
    }
  }
  return result;
}

}  // namespace facsfast
