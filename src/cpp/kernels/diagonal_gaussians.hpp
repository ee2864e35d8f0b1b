// Gaussians with diagonal covariances, side by side in the vector lanes.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

// Every row is aligned, and has a value per Gaussian in `stride` doubles.
struct GaussianRows {
  std::size_t count, stride, features;
  const double* peaks;       // one row
  const double* means;       // a row per feature
  const double* curvatures;  // a row per feature
};

struct DiagonalGaussianKernels {
  // A row per frame of peak - sum over features of curvature * (x - mean)^2.
  void (*log_densities)(const GaussianRows& gaussians, const double* observations,
                        std::size_t frames, double* rows);

  // With d = x - mean and a row of weights w per frame, adds to the rows of `moments`: the sum of
  // w, and then for each feature the sums of w d and of w d^2.
  void (*add_moments)(const GaussianRows& gaussians, const double* observations,
                      const double* weights, std::size_t frames, double* moments);

  // Whether every magnitude is at most `limit`; NaN's is not.
  bool (*within)(const double* values, std::size_t size, double limit);

  template <InstructionSet>
  static const DiagonalGaussianKernels& on();
};

}  // namespace facsfast
