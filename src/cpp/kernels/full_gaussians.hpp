// Gaussians with full covariances, one after another, as small matrix products.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct FullGaussianRows {
  static constexpr std::size_t run = 64;  // frames at a time

  std::size_t count, stride, features;
  std::size_t width;    // features + 1, rounded up to whole vectors
  const double* peaks;  // one per Gaussian
  const double* means;  // an aligned row of `width` per Gaussian, padded with zeros

  // Per Gaussian, features x features: the Cholesky factor L below the diagonal, 1 / L on it.
  const double* factors;

  // All the Gaussians, in the order to take them. One with a `shift` has the factor of the last one
  // without, and its mean is L shift from that one's, so it needs no substitution of its own.
  struct Turn {
    std::size_t gaussian;
    const double* shift;
  };
  const Turn* turns;
};

// `scratch` is 3 x run x width aligned doubles. Rows have a value per Gaussian in `stride` doubles.
struct FullGaussianKernels {
  // A row per frame of peak - |inverse(L) (x - mean)|^2 / (2 ln 2), no lower than about -1e250.
  void (*log_densities)(const FullGaussianRows& gaussians, const double* observations,
                        std::size_t frames, double* rows, double* scratch);

  // With d = (x - mean, 1) and a row of weights w per frame, adds the sum of w d d' to the lower
  // triangle of each Gaussian's (features + 1) x width moments.
  void (*add_moments)(const FullGaussianRows& gaussians, const double* observations,
                      const double* weights, std::size_t frames, double* moments, double* scratch);

  template <InstructionSet>
  static const FullGaussianKernels& on();
};

}  // namespace facsfast
