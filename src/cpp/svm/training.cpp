// Many problems on one set of samples: checks, threads, and whether to tabulate the kernel.
#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "facsfast/svm_training.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "svm/smo.hpp"

namespace facsfast {
namespace {

void require_valid(const SvmProblem& problem, std::size_t samples) {
  const auto is_sample = [&](std::int64_t i) { return static_cast<std::size_t>(i) < samples; };
  require(!problem.members.empty(), "members must not be empty");
  require(problem.members.size() <= std::numeric_limits<std::uint32_t>::max(),
          "members must be fewer than 2^32");
  require(std::ranges::all_of(problem.members, is_sample), "members must be indices of samples");
  require(std::ranges::all_of(problem.held_out, is_sample), "held_out must be indices of samples");
  require_size(problem.costs.size(), problem.members.size(), "costs");
  require(std::ranges::none_of(problem.costs, [](double cost) { return std::isnan(cost); }),
          "costs must not be NaN");
}

double square(std::size_t count) { return static_cast<double>(count) * static_cast<double>(count); }

}  // namespace

std::vector<SvmSolution> solve_svms(const KernelFunction& kernel, SampleMatrix samples,
                                    std::span<const SvmProblem> problems,
                                    const SvmSolverSettings& settings) {
  const bool precomputed = kernel.form == KernelForm::precomputed;
  require(samples.features > 0, "samples must not be empty");
  require(!precomputed || samples.count == samples.features, "samples must be a square matrix");
  require(settings.tolerance > 0, "tolerance must be positive");
  double entries = 0;  // of all the problems' own kernel matrices
  for (const SvmProblem& problem : problems) {
    require_valid(problem, samples.count);
    entries += square(problem.members.size());
  }
  std::vector<double> diagonal(samples.count);
  for (std::size_t i = 0; i < samples.count; ++i) {
    diagonal[i] = own_kernel_value(kernel, samples, i);
  }

  // The first problem shows what share of its kernel values a problem needs. Looking a value up
  // costs about as much as computing one of few features.
  std::vector<SvmSolution> solutions(problems.size());
  const double cost = nanoseconds_per_value(kernel, samples), look_up = 0.7;
  const double whole_cost = square(samples.count) * (0.5 * cost + look_up);
  const bool fits =
      square(samples.count) * sizeof(float) <= static_cast<double>(settings.table_bytes);
  const auto table_pays = [&](double share) {
    return !precomputed && fits && share * entries * (cost - look_up) > whole_cost;
  };
  std::size_t done = 0;
  double share = 0.1;  // few problems need less
  if (table_pays(1) && !table_pays(share) && problems.size() > 1) {
    Smo solver(kernel, samples, diagonal, settings, num_threads());
    solutions[done++] = solver.solve(problems[0]);
    share = static_cast<double>(solver.values_filled()) / square(problems[0].members.size());
    entries -= square(problems[0].members.size());
  }
  KernelFunction source = kernel;
  Scratch<float> table;
  if (table_pays(share)) {
    kernel_matrix(kernel, samples, table.reserve(samples.count * samples.count));
    source.form = KernelForm::precomputed;
    samples = {table.data(), true, samples.count, samples.count};
  }

  const int threads = threads_for(problems.size() - done, entries);
  SvmSolverSettings shared_out = settings;
  shared_out.cache_bytes /= static_cast<std::size_t>(threads);
  std::deque<Smo> solvers;
  for (int i = 0; i < threads; ++i) {
    solvers.emplace_back(source, samples, diagonal, shared_out, threads > 1 ? 1 : num_threads());
  }
  parallel_for(problems.size() - done, threads, [&](std::size_t task, std::size_t thread) {
    solutions[done + task] = solvers[thread].solve(problems[done + task]);
  });
  return solutions;
}

}  // namespace facsfast
