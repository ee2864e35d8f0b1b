#include "svm/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <random>

#include "svm/kernel_block.hpp"

namespace facsfast {

bool Rounding::pays(const KernelFunction& kernel, SampleMatrix vectors, SampleMatrix samples) {
  // Smaller jobs gain too little to be worth a digit.
  constexpr std::size_t least_features = 2048, least_count = 48, least_terms = 1U << 27U;
  return kernel.form == KernelForm::gaussian && kernel.tolerance > 0 && kernel.gamma > 0 &&
         sums_in_single(kernel, vectors, samples) && active<SvmPanelKernels>().round != nullptr &&
         vectors.features >= least_features &&
         std::min(vectors.count, samples.count) >= least_count &&
         vectors.count * samples.count >= least_terms / vectors.features;
}

Rounding::Rounding(const KernelFunction& kernel, SampleMatrix vectors)
    : centre_(vectors.features), dither_(vectors.features) {
  constexpr std::size_t averaged = 16;
  for (std::size_t i = 0; i < averaged; ++i) {
    const auto* vector =
        static_cast<const float*>(vectors.rows(i * vectors.count / averaged, 1).data);
    for (std::size_t f = 0; f < centre_.size(); ++f) centre_[f] += vector[f] / averaged;
  }
  // A kernel that is nearly flat over the samples would lose its shape within the tolerance.
  const double extent = std::transform_reduce(
      centre_.begin(), centre_.end(), static_cast<const float*>(vectors.data), 0.0, std::plus(),
      [](double middle, double value) { return (value - middle) * (value - middle); });
  const double width = std::min(1 / kernel.gamma, 100 * extent);  // a squared distance
  coarsest_step_ =
      static_cast<float>(std::min(kernel.tolerance, 1e-3) * std::sqrt(3 * std::numbers::e * width));
  // Equal features would otherwise round alike, and their errors add up. It spans many steps, yet
  // adds little to a sample's length.
  const double spread = 0.05 * std::sqrt(width / static_cast<double>(dither_.size()));
  std::minstd_rand generator;  // NOLINT(bugprone-random-generator-seed): results must repeat
  for (float& value : dither_) {
    value = static_cast<float>(spread * (0x1p-30 * static_cast<double>(generator()) - 1));
  }
}

void Rounding::round(const float* sample, const float* next, std::size_t feature,
                     std::size_t length, float* rounded) {
  const float step =
      active<SvmPanelKernels>().round(sample + feature, next + feature, &centre_[feature],
                                      &dither_[feature], length, coarsest_step_, rounded);
  if (step <= 1 && !failed_.load(std::memory_order_relaxed)) return;
  failed_ = true;
  throw TooCoarse();
}

}  // namespace facsfast
