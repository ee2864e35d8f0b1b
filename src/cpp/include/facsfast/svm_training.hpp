// Two-class soft-margin problems, solved by sequential minimal optimisation with the second-order
// selection of Fan, Chen and Lin (2005). Selection, shrinking, stopping and the rounding of kernel
// values to float32 follow libsvm, so the two take the same steps on the same values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/svm_kernel.hpp"

namespace facsfast {

// A subset of the samples. Its order breaks ties, in favour of the later member.
struct SvmProblem {
  std::span<const std::int64_t> members;
  std::span<const double> costs;  // each member's C, with its class as the sign (even of a zero)
  std::span<const std::int64_t> held_out;  // samples whose margins are wanted
};

struct SvmSolution {
  std::vector<double> coefficients;  // of the members; the margin is positive for a positive cost
  std::vector<double> held_out_margins;
  double intercept = 0;
  std::int64_t iterations = 0;
  bool converged = true;
};

struct SvmSolverSettings {
  double tolerance = 1e-3;
  std::int64_t most_iterations = -1;  // negative for no limit
  bool shrinking = true;

  // These change the time only. The cache of kernel rows is shared out between threads. The whole
  // kernel matrix is tabulated if it fits `table_bytes` and the problems would reuse its values.
  std::size_t cache_bytes = std::size_t{200} << 20U;
  std::size_t table_bytes = std::size_t{200} << 20U;
};

// Beside those limits, each thread may hold a copy of one problem's samples. Throws
// std::overflow_error if a kernel value is not finite in float32.
std::vector<SvmSolution> solve_svms(const KernelFunction& kernel, SampleMatrix samples,
                                    std::span<const SvmProblem> problems,
                                    const SvmSolverSettings& settings);

}  // namespace facsfast
