// One step of expectation-maximisation. The components supply their own moments and update.
#include <algorithm>
#include <functional>
#include <vector>

#include "hmm/forward_backward.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

void add(const double* values, AlignedVector<double>& sums) {
  std::transform(sums.begin(), sums.end(), values, sums.begin(), std::plus<>());
}

// Expected counts, in the kernels' rows.
struct Statistics {
  explicit Statistics(const Hmm::Tables& model)
      : start(model.layout.stride),
        transitions(model.layout.states * model.layout.stride),
        moments(model.components.moments_size()) {}

  void operator+=(const Statistics& other) {
    add(other.start.data(), start);
    add(other.transitions.data(), transitions);
    add(other.moments.data(), moments);
  }

  AlignedVector<double> start, transitions /* to x from */, moments;
};

double expect(const Hmm::Tables& model, const hmm::Sequence& sequence, hmm::ForwardBackward& passes,
              Statistics& sums) {
  const auto gather = [&](std::size_t first, std::size_t frames, const double* posteriors,
                          hmm::Emissions& emissions) {
    if (first == 0) add(posteriors, sums.start);
    double* responsibilities = emissions.packed.data();  // its logarithms have been used
    active<HmmMixtureKernels>().apportion(model.layout, posteriors, emissions.wide.data(),
                                          emissions.shares.data(), frames, responsibilities);
    model.components.add_moments(sequence.observations + first * model.parameters.features,
                                 responsibilities, frames, sums.moments.data());
  };
  const double log_likelihood = passes.forward(sequence);
  passes.backward(sequence, sums.transitions.data(), gather);
  return log_likelihood;
}

double total(const double* counts, std::size_t size, std::size_t step) {
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += counts[i * step];
  return sum;
}

// Sets a distribution from counts `step` apart, unless there are none.
void estimate(const double* counts, std::size_t size, std::size_t step, double* probabilities) {
  const double sum = total(counts, size, step);
  if (sum < hmm::least_count) return;
  for (std::size_t i = 0; i < size; ++i) probabilities[i] = counts[i * step] / sum;
}

}  // namespace

HmmReestimate Hmm::reestimate(std::span<const double> observations,
                              std::span<const std::size_t> lengths,
                              std::span<const double> variance_floor, HmmUpdates updates) const {
  const Tables& model = *tables_;
  const hmm::Sequences sequences(model, observations, lengths);
  require_size(variance_floor.size(), model.parameters.features, "variance_floor");
  hmm::require_variances(variance_floor, "variance_floor");

  std::vector<Statistics> groups(sequences.groups(), Statistics(model));
  HmmReestimate result{model.parameters, 0, {}};
  result.log_likelihood =
      sequences.sum([&] { return hmm::ForwardBackward(model, sequences.block_frames(), true); },
                    [&](hmm::ForwardBackward& passes, const hmm::Sequence& sequence) {
                      return expect(model, sequence, passes, groups[sequence.group]);
                    });
  Statistics& sums = groups.front();
  for (std::size_t group = 1; group < groups.size(); ++group) sums += groups[group];

  HmmParameters& next = result.parameters;
  const std::size_t states = next.states, mixtures = next.mixtures;
  if (updates.start) estimate(sums.start.data(), states, 1, next.start.data());
  for (std::size_t s = 0; s < states; ++s) {
    if (total(&sums.moments[s], mixtures, states) < hmm::least_count) result.unvisited.push_back(s);
    if (updates.transitions) {
      estimate(&sums.transitions[s], states, model.layout.stride, &next.transitions[s * states]);
    }
    if (updates.weights) estimate(&sums.moments[s], mixtures, states, &next.weights[s * mixtures]);
  }
  model.components.update(sums.moments.data(), variance_floor, updates, next);
  return result;
}

}  // namespace facsfast
