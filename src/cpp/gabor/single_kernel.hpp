// The taps of a GaborFilter as they act on one image: trimmed, folded, and without gain and phase.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "facsfast/gabor_filter.hpp"
#include "gabor/factor.hpp"

namespace facsfast::gabor {

class SingleKernel {
 public:
  SingleKernel(const GaborFilter& filter, const GaborImage& image);

  std::size_t row_radius() const { return down_.size() - 1; }
  std::size_t column_radius() const { return across_.size() - 1; }
  double sum() const { return sum_; }

  // The factors mean nothing unless the kernel is separable.
  bool separable() const { return values_.empty(); }
  const Factor& down() const { return down_; }
  const Factor& across() const { return across_; }

  // A tap of a kernel that is not separable, counted from the centre.
  std::complex<double> operator()(std::ptrdiff_t y, std::ptrdiff_t x) const {
    return values_[index(y, x)];
  }

 private:
  std::ptrdiff_t index(std::ptrdiff_t y, std::ptrdiff_t x) const {
    return std::ssize(values_) / 2 + y * (2 * std::ssize(across_) - 1) + x;
  }

  Factor down_, across_;
  std::vector<std::complex<double>> values_;  // row-major
  double sum_ = 0;
};

}  // namespace facsfast::gabor
