// The components of an HMM's mixtures: all that depends on the type of covariance.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "facsfast/hmm.hpp"

namespace facsfast::hmm {

// With these ranges, no log-density or moment can overflow. Both throw std::invalid_argument.
constexpr double largest_value = 1e50;
void require_values(std::span<const double> values, const char* name);
void require_variances(std::span<const double> variances, const char* name);

// Rows are packed as in kernels/hmm_mixture.hpp.
class Components {
 public:
  virtual ~Components() = default;

  virtual double nanoseconds_per_frame() const = 0;  // roughly, in log_densities()
  virtual std::size_t scratch_size() const = 0;

  // A row per frame of log2(weight x density).
  virtual void log_densities(const double* observations, std::size_t frames, double* rows,
                             double* scratch) const = 0;

  // Moments start as zeros, and can be summed.
  virtual std::size_t moments_size() const = 0;
  virtual void add_moments(const double* observations, const double* responsibilities,
                           std::size_t frames, double* moments, double* scratch) const = 0;

  // Appends one component's count, offsets and squares.
  virtual void unpack(const double* moments, std::size_t lane, HmmStatistics& sums) const = 0;
};

std::unique_ptr<const Components> diagonal_gaussians(const HmmParameters& parameters);
std::unique_ptr<const Components> full_gaussians(const HmmParameters& parameters);

// Calls body(lane in a packed row, index among states x mixtures), in order of index.
template <class Body>
void for_each_component(const HmmParameters& parameters, const Body& body) {
  for (std::size_t s = 0; s < parameters.states; ++s) {
    for (std::size_t m = 0; m < parameters.mixtures; ++m) {
      body(m * parameters.states + s, s * parameters.mixtures + m);
    }
  }
}

}  // namespace facsfast::hmm
