// The components of an HMM's mixtures: all that depends on the type of covariance.
#pragma once

#include <cstddef>
#include <span>

#include "facsfast/aligned.hpp"
#include "facsfast/hmm.hpp"
#include "kernels/diagonal_gaussians.hpp"

namespace facsfast::hmm {

// An expected count below this is no data, and leaves its parameters as they were.
constexpr double least_count = 1e-12;

// With these ranges, no log-density or moment can overflow. Both throw std::invalid_argument.
void require_values(std::span<const double> values, const char* name);
void require_variances(std::span<const double> variances, const char* name);

// Rows are packed as in kernels/hmm_mixture.hpp.
class DiagonalGaussians {
 public:
  explicit DiagonalGaussians(const HmmParameters& parameters);

  // A row per frame of log2(weight x density).
  void log_densities(const double* observations, std::size_t frames, double* rows) const;

  // Moments can be summed. Their first row is each component's expected count.
  std::size_t moments_size() const { return (1 + 2 * features_) * stride_; }
  void add_moments(const double* observations, const double* responsibilities, std::size_t frames,
                   double* moments) const;

  // Moves the means and variances, which must be those that this was made from, to their optimum.
  void update(const double* moments, std::span<const double> variance_floor, HmmUpdates updates,
              HmmParameters& parameters) const;

 private:
  GaussianRows rows() const;

  std::size_t count_, stride_, features_;
  AlignedVector<double> peaks_, means_, curvatures_;
};

}  // namespace facsfast::hmm
