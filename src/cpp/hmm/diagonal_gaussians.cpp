#include "kernels/diagonal_gaussians.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "facsfast/aligned.hpp"
#include "hmm/components.hpp"
#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

class DiagonalGaussians final : public Components {
 public:
  explicit DiagonalGaussians(const HmmParameters& parameters)
      : count_(parameters.states * parameters.mixtures),
        stride_(padded<double>(count_)),
        features_(parameters.features),
        peaks_(stride_),
        means_(features_ * stride_),
        curvatures_(features_ * stride_) {
    for_each_component(parameters, [&](std::size_t lane, std::size_t component) {
      peaks_[lane] = std::log2(parameters.weights[component]);
      double volume = 1;  // as many features share a logarithm as cannot overflow
      for (std::size_t f = 0; f < features_; ++f) {
        const double variance = parameters.variances[component * features_ + f];
        volume *= 2 * std::numbers::pi * variance;
        if (volume < 1e-180 || volume > 1e180 || f + 1 == features_) {
          peaks_[lane] -= 0.5 * std::log2(volume);
          volume = 1;
        }
        means_[f * stride_ + lane] = parameters.means[component * features_ + f];
        curvatures_[f * stride_ + lane] = 0.5 * std::numbers::log2e / variance;
      }
    });
  }

  double nanoseconds_per_frame() const override {
    return 0.04 * static_cast<double>(stride_ * features_);
  }
  std::size_t scratch_size() const override { return 0; }
  std::size_t moments_size() const override { return (1 + 2 * features_) * stride_; }

  void log_densities(const double* observations, std::size_t frames, double* out,
                     double*) const override {
    active<DiagonalGaussianKernels>().log_densities(rows(), observations, frames, out);
  }

  void add_moments(const double* observations, const double* responsibilities, std::size_t frames,
                   double* moments, double*) const override {
    active<DiagonalGaussianKernels>().add_moments(rows(), observations, responsibilities, frames,
                                                  moments);
  }

  void unpack(const double* moments, std::size_t lane, HmmStatistics& sums) const override {
    sums.counts.push_back(moments[lane]);
    for (std::size_t f = 0; f < features_; ++f) {
      sums.offsets.push_back(moments[(1 + 2 * f) * stride_ + lane]);
      sums.squares.push_back(moments[(2 + 2 * f) * stride_ + lane]);
    }
  }

 private:
  GaussianRows rows() const {
    return {count_, stride_, features_, peaks_.data(), means_.data(), curvatures_.data()};
  }

  std::size_t count_, stride_, features_;
  AlignedVector<double> peaks_, means_, curvatures_;
};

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

std::unique_ptr<const Components> diagonal_gaussians(const HmmParameters& parameters) {
  require_size(parameters.variances.size(), parameters.means.size(), "variances");
  require_variances(parameters.variances, "variances");
  return std::make_unique<DiagonalGaussians>(parameters);
}

}  // namespace facsfast::hmm
