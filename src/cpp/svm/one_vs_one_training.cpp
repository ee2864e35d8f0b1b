// A problem for each pair of classes and for its folds, and their solutions in libsvm's layout.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "facsfast/svm_one_vs_one.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr std::size_t fold_count = 5;

using Indices = std::vector<std::int64_t>;

struct OwnedProblem {
  Indices members, held_out;
  std::vector<double> costs;

  void add(std::int64_t sample, double signed_cost) {
    members.push_back(sample);
    costs.push_back(signed_cost);
  }
  bool has_both_classes() const {
    return !costs.empty() && std::signbit(costs.front()) != std::signbit(costs.back());
  }
};

// Fisher and Yates's shuffle, by Lemire's (2019) unbiased draws.
std::vector<std::size_t> shuffled(std::size_t count, std::mt19937 generator) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t range = count - i, biased = (std::uint64_t{1} << 32U) % range;
    std::uint64_t scaled = generator() * range;
    while ((scaled & 0xffffffffU) < biased) scaled = generator() * range;
    std::swap(order[i], order[i + (scaled >> 32U)]);
  }
  return order;
}

// In a fold the pair's classes change places and signs, as they do in libsvm.
OwnedProblem fold_of(const OwnedProblem& pair, std::span<const std::size_t> order,
                     std::size_t fold) {
  const std::size_t begin = fold * order.size() / fold_count;
  const std::size_t end = (fold + 1) * order.size() / fold_count;
  OwnedProblem problem;
  for (std::size_t i = begin; i < end; ++i) problem.held_out.push_back(pair.members[order[i]]);
  for (const bool second : {true, false}) {
    for (std::size_t i = 0; i < order.size(); ++i) {
      const double cost = pair.costs[order[i]];
      if ((i < begin || i >= end) && std::signbit(cost) == second) {
        problem.add(pair.members[order[i]], -cost);
      }
    }
  }
  return problem;
}

std::array<double, 2> sigmoid_of(std::span<const OwnedProblem> folds,
                                 std::span<const SvmSolution> solutions,
                                 std::span<const std::int64_t> labels, std::int64_t first_class) {
  std::vector<double> positive, negative;
  for (std::size_t f = 0; f < folds.size(); ++f) {
    const OwnedProblem& fold = folds[f];
    for (std::size_t i = 0; i < fold.held_out.size(); ++i) {
      // A fold that is left with one class calls everything that class.
      const double margin = fold.has_both_classes() ? solutions[f].held_out_margins[i]
                                                    : std::copysign(1.0, fold.costs.front());
      const bool is_first = labels[static_cast<std::size_t>(fold.held_out[i])] == first_class;
      (is_first ? positive : negative).push_back(-margin);
    }
  }
  return fit_sigmoid(positive, negative);
}

// by_sample: (classes - 1) x samples.
void keep_vectors(std::span<const Indices> groups, std::span<const double> by_sample,
                  FittedPairs& fitted) {
  const std::size_t rows = groups.size() - 1, count = by_sample.size() / rows;
  std::vector<char> used(count);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < count; ++i)
      used[i] = used[i] != 0 || by_sample[row * count + i] != 0 ? 1 : 0;
  }
  for (const Indices& group : groups) {
    fitted.counts.push_back(0);
    for (const std::int64_t sample : group) {
      if (used[static_cast<std::size_t>(sample)] == 0) continue;
      fitted.support.push_back(static_cast<std::int32_t>(sample));
      ++fitted.counts.back();
    }
  }
  fitted.coefficients.reserve(rows * fitted.support.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::int32_t sample : fitted.support) {
      fitted.coefficients.push_back(by_sample[row * count + static_cast<std::size_t>(sample)]);
    }
  }
}

std::vector<Indices> group_by_class(std::span<const std::int64_t> labels, std::size_t classes) {
  require(classes >= 2 && classes <= labels.size(),
          "classes must be from 2 to the number of labels");
  std::vector<Indices> groups(classes);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0) continue;
    require(static_cast<std::size_t>(labels[i]) < classes, "labels must be below classes");
    groups[static_cast<std::size_t>(labels[i])].push_back(static_cast<std::int64_t>(i));
  }
  require(std::ranges::none_of(groups, std::ranges::empty), "labels must hold every class");
  return groups;
}

}  // namespace

FittedPairs fit_pairs(const KernelFunction& kernel, SampleMatrix samples, std::size_t classes,
                      std::span<const std::int64_t> labels, std::span<const double> costs,
                      const SvmSolverSettings& settings, std::optional<std::uint32_t> fold_seed) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  require(samples.count <= most, "samples must be fewer than 2^31");
  require_size(labels.size(), samples.count, "labels");
  require_size(costs.size(), samples.count, "costs");
  const std::vector<Indices> groups = group_by_class(labels, classes);

  // Each pair, followed by its folds.
  const std::size_t per_pair = fold_seed ? 1 + fold_count : 1;
  const std::mt19937 generator(fold_seed.value_or(0));
  std::vector<OwnedProblem> owned;
  owned.reserve(pair_count(classes) * per_pair);
  for (std::size_t first = 0; first < classes; ++first) {
    for (std::size_t second = first + 1; second < classes; ++second) {
      OwnedProblem& pair = owned.emplace_back();
      pair.members.reserve(groups[first].size() + groups[second].size());
      pair.costs.reserve(pair.members.capacity());
      for (const auto i : groups[first]) pair.add(i, std::abs(costs[static_cast<std::size_t>(i)]));
      for (const auto i : groups[second])
        pair.add(i, -std::abs(costs[static_cast<std::size_t>(i)]));
      if (!fold_seed) continue;
      const auto order = shuffled(pair.members.size(), generator);
      for (std::size_t fold = 0; fold < fold_count; ++fold)
        owned.push_back(fold_of(pair, order, fold));
    }
  }
  std::vector<SvmProblem> problems;
  problems.reserve(owned.size());
  for (const OwnedProblem& p : owned) problems.push_back({p.members, p.costs, p.held_out});
  const std::vector<SvmSolution> solutions = solve_svms(kernel, samples, problems, settings);

  FittedPairs fitted;
  fitted.converged = std::ranges::all_of(solutions, &SvmSolution::converged);
  std::vector<double> by_sample((classes - 1) * samples.count);
  for (std::size_t first = 0, p = 0; first < classes; ++first) {
    for (std::size_t second = first + 1; second < classes; ++second, p += per_pair) {
      for (std::size_t i = 0; i < owned[p].members.size(); ++i) {
        const std::size_t row = i < groups[first].size() ? second - 1 : first;
        by_sample[row * samples.count + static_cast<std::size_t>(owned[p].members[i])] =
            solutions[p].coefficients[i];
      }
      fitted.intercepts.push_back(solutions[p].intercept + 0.0);  // never -0
      fitted.iterations.push_back(
          static_cast<std::int32_t>(std::min(solutions[p].iterations, most)));
      if (!fold_seed) continue;
      const auto [slope, offset] =
          sigmoid_of({&owned[p + 1], fold_count}, {&solutions[p + 1], fold_count}, labels,
                     static_cast<std::int64_t>(first));
      fitted.slopes.push_back(slope);
      fitted.offsets.push_back(offset);
    }
  }
  keep_vectors(groups, by_sample, fitted);
  return fitted;
}

}  // namespace facsfast
