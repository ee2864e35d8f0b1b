#include "kernels/full_gaussians.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "facsfast/aligned.hpp"
#include "hmm/components.hpp"
#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

class FullGaussians final : public Components {
 public:
  explicit FullGaussians(const HmmParameters& parameters)
      : count_(parameters.states * parameters.mixtures),
        features_(parameters.features),
        width_(padded<double>(features_ + 1)),
        peaks_(count_),
        factors_(parameters.factors.size()),
        means_(count_ * width_),
        shifts_(count_ * features_) {
    std::size_t leader = 0;
    const std::size_t size = features_ * features_;
    for_each_component(parameters, [&](std::size_t lane, std::size_t component) {
      std::copy_n(&parameters.means[component * features_], features_, &means_[lane * width_]);
      std::copy_n(&parameters.factors[component * size], size, &factors_[lane * size]);
      peaks_[lane] = std::log2(parameters.weights[component]);
      for (std::size_t f = 0; f < features_; ++f) {
        double& pivot = factors_[lane * size + f * (features_ + 1)];
        require(pivot >= 1e-60 && pivot <= 1e60, "factors must have a diagonal from 1e-60 to 1e60");
        peaks_[lane] -= 0.5 * std::log2(2 * std::numbers::pi * pivot * pivot);
        pivot = 1 / pivot;
      }
      const double* shift = component > 0 ? shift_from(leader, lane) : nullptr;
      if (shift == nullptr) leader = lane;
      substitutions_ += shift == nullptr ? 1 : 0;
      turns_.push_back({lane, shift});
    });
  }

  double nanoseconds_per_frame() const override {
    return 0.5 * static_cast<double>(count_) +
           0.012 * static_cast<double>((substitutions_ * features_ + 4 * count_) * width_);
  }
  std::size_t scratch_size() const override { return 3 * FullGaussianRows::run * width_; }
  std::size_t moments_size() const override { return count_ * (features_ + 1) * width_; }

  void log_densities(const double* observations, std::size_t frames, double* out,
                     double* scratch) const override {
    active<FullGaussianKernels>().log_densities(rows(), observations, frames, out, scratch);
  }

  void add_moments(const double* observations, const double* responsibilities, std::size_t frames,
                   double* moments, double* scratch) const override {
    active<FullGaussianKernels>().add_moments(rows(), observations, responsibilities, frames,
                                              moments, scratch);
  }

  void unpack(const double* moments, std::size_t lane, HmmStatistics& sums) const override {
    const double* matrix = moments + lane * (features_ + 1) * width_;
    const double* last_row = matrix + features_ * width_;
    sums.counts.push_back(last_row[features_]);
    sums.offsets.insert(sums.offsets.end(), last_row, last_row + features_);
    for (std::size_t i = 0; i < features_; ++i) {
      for (std::size_t j = 0; j < features_; ++j) {
        sums.squares.push_back(matrix[std::max(i, j) * width_ + std::min(i, j)]);
      }
    }
  }

 private:
  FullGaussianRows rows() const {
    return {count_,        padded<double>(count_), features_,       width_,
            peaks_.data(), means_.data(),          factors_.data(), turns_.data()};
  }

  // Null unless the two share a factor, and are near enough that a difference keeps its digits.
  const double* shift_from(std::size_t leader, std::size_t lane) {
    const std::size_t size = features_ * features_;
    const double* factor = &factors_[lane * size];
    if (!std::equal(factor, factor + size, &factors_[leader * size])) return nullptr;
    double* shift = &shifts_[lane * features_];
    for (std::size_t f = 0; f < features_; ++f) {
      const double* row = factor + f * features_;
      const double gap = means_[lane * width_ + f] - means_[leader * width_ + f];
      shift[f] = (gap - std::transform_reduce(row, row + f, shift, 0.0)) * row[f];
      if (!(std::abs(shift[f]) < 1e3)) return nullptr;
    }
    return shift;
  }

  std::size_t count_, features_, width_, substitutions_ = 0;
  std::vector<double> peaks_, factors_;
  AlignedVector<double> means_;
  std::vector<double> shifts_;
  std::vector<FullGaussianRows::Turn> turns_;
};

}  // namespace

std::unique_ptr<const Components> full_gaussians(const HmmParameters& parameters) {
  require(parameters.variances.empty(), "a model has variances or factors, not both");
  require_size(parameters.factors.size(), parameters.means.size() * parameters.features, "factors");
  require_finite(parameters.factors, "factors");
  return std::make_unique<FullGaussians>(parameters);
}

}  // namespace facsfast::hmm
