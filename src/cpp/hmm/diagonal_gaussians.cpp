#include "hmm/diagonal_gaussians.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

constexpr double largest_value = 1e50;

// Calls body(lane in a packed row, index among states x mixtures).
template <class Body>
void for_each_component(const HmmParameters& parameters, const Body& body) {
  for (std::size_t s = 0; s < parameters.states; ++s) {
    for (std::size_t m = 0; m < parameters.mixtures; ++m) {
      body(m * parameters.states + s, s * parameters.mixtures + m);
    }
  }
}

}  // namespace

void require_values(std::span<const double> values, const char* name) {
  if (active<DiagonalGaussianKernels>().within(values.data(), values.size(), largest_value)) return;
  require_finite(values, name);
  throw std::invalid_argument(std::string(name) + " contains a value beyond 1e50");
}

void require_variances(std::span<const double> variances, const char* name) {
  if (std::ranges::all_of(variances, [](double v) { return v >= 1e-120 && v <= 1e120; })) return;
  throw std::invalid_argument(std::string(name) + " must be from 1e-120 to 1e120");
}

DiagonalGaussians::DiagonalGaussians(const HmmParameters& parameters)
    : count_(parameters.states * parameters.mixtures),
      stride_(padded<double>(count_)),
      features_(parameters.features) {
  require_size(parameters.means.size(), count_ * features_, "means");
  require_size(parameters.variances.size(), count_ * features_, "variances");
  require_values(parameters.means, "means");
  require_variances(parameters.variances, "variances");
  peaks_.resize(stride_);
  means_.resize(features_ * stride_);
  curvatures_.resize(features_ * stride_);
  for_each_component(parameters, [&](std::size_t lane, std::size_t component) {
    peaks_[lane] = std::log2(parameters.weights[component]);
    for (std::size_t f = 0; f < features_; ++f) {
      const double variance = parameters.variances[component * features_ + f];
      peaks_[lane] -= 0.5 * std::log2(2 * std::numbers::pi * variance);
      means_[f * stride_ + lane] = parameters.means[component * features_ + f];
      curvatures_[f * stride_ + lane] = 0.5 * std::numbers::log2e / variance;
    }
  });
}

GaussianRows DiagonalGaussians::rows() const {
  return {count_, stride_, features_, peaks_.data(), means_.data(), curvatures_.data()};
}

void DiagonalGaussians::log_densities(const double* observations, std::size_t frames,
                                      double* out) const {
  active<DiagonalGaussianKernels>().log_densities(rows(), observations, frames, out);
}

void DiagonalGaussians::add_moments(const double* observations, const double* responsibilities,
                                    std::size_t frames, double* moments) const {
  active<DiagonalGaussianKernels>().add_moments(rows(), observations, responsibilities, frames,
                                                moments);
}

// Moments are taken about the old mean, so an offset in the data cancels nothing. A mean that
// moves by k standard deviations leaves a relative error of about 1e-16 k^2 in that step's
// variance.
void DiagonalGaussians::update(const double* moments, std::span<const double> variance_floor,
                               HmmUpdates updates, HmmParameters& parameters) const {
  for_each_component(parameters, [&](std::size_t lane, std::size_t component) {
    const double count = moments[lane];
    if (count < least_count) return;
    for (std::size_t f = 0; f < features_; ++f) {
      const double* sums = moments + (1 + 2 * f) * stride_ + lane;
      const double shift = updates.means ? sums[0] / count : 0;
      double& mean = parameters.means[component * features_ + f];
      mean = std::clamp(mean + shift, -largest_value, largest_value);
      if (!updates.variances) continue;
      parameters.variances[component * features_ + f] =
          std::max(sums[stride_] / count - shift * shift, variance_floor[f]);
    }
  });
}

}  // namespace facsfast::hmm
