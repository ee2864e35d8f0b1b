#include "rbf/anchors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace facsfast {

void Anchors::choose(const RbfTerms& terms, const Monomials& monomials,
                     std::span<const double> centres, std::span<const double> preference,
                     double tolerance) {
  count_ = terms.count();
  dimensions_ = terms.family().dimensions;
  stride_ = (count_ + panel_width - 1) / panel_width * panel_width;
  first_exact_dependence_ = most_ = monomials.size();
  coordinates_.resize(centres.size());
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    const double shift = terms.shift()[axis], scale = terms.scale()[axis];
    for (std::size_t i = 0; i < count_; ++i) {
      coordinates_[axis * count_ + i] = (centres[i * dimensions_ + axis] - shift) / scale;
    }
  }
  order_.resize(count_);
  std::iota(order_.begin(), order_.end(), std::size_t{0});
  kept_.clear();
  weights_.assign(most_ * stride_, 0.0);
  lower_.resize(most_ * most_);
  upper_.resize(most_ * most_);
  for (std::size_t k = 0; k < most_; ++k) tabulate(monomials, k, row(k));
  if (most_ > 0) std::swap(order_[0], order_[most_central()]);
  for (std::size_t k = 0; k < most_; ++k) std::swap(row(k)[0], row(k)[order_[0]]);
  for (std::size_t k = 0; k < most_; ++k) eliminate(k, preference, tolerance);

  // The rows now hold the columns of the whole lower factor; W is its other part times L^-1.
  for (std::size_t k = 0; k < size(); ++k) {
    for (std::size_t i = k; i < size(); ++i) lower_[i * most_ + k] = row(k)[count_ - 1 - i];
    std::fill_n(row(k) + count_ - size(), size(), 0.0);
  }
  solve_lower_transposed({weights_.data(), step(stride_)}, count_ - size());
}

// The constant's anchor could be any centre, and is the first. An outlier would be a poor choice,
// since its distances would enter every element.
std::size_t Anchors::most_central() {
  distances_.assign(count_, 0.0);
  for (std::size_t axis = 0; axis < dimensions_; ++axis) {
    const double* x = &coordinates_[axis * count_];
    const double mean = std::reduce(x, x + count_) / static_cast<double>(count_);
    for (std::size_t i = 0; i < count_; ++i) distances_[i] += (x[i] - mean) * (x[i] - mean);
  }
  return static_cast<std::size_t>(std::ranges::min_element(distances_) - distances_.begin());
}

void Anchors::tabulate(const Monomials& monomials, std::size_t index, double* out) const {
  std::fill_n(out, count_, 1.0);
  for (std::size_t k = 0; k < monomials.degree(); ++k) {
    const std::size_t axis = monomials.factors()[index * monomials.degree() + k];
    if (axis == dimensions_) break;
    for (std::size_t i = 0; i < count_; ++i) out[i] *= coordinates_[axis * count_ + i];
  }
}

void Anchors::eliminate(std::size_t monomial, std::span<const double> preference,
                        double tolerance) {
  const std::size_t anchor = size(), free = count_ - anchor;
  double* own = row(anchor);
  if (monomial != anchor) std::copy_n(row(monomial), count_, own);
  for (std::size_t k = 0; k < anchor; ++k) {
    const double factor = upper_[anchor * most_ + k] = own[count_ - 1 - k];
    const double* earlier = row(k);
    for (std::size_t i = 0; i < count_ - k; ++i) own[i] -= factor * earlier[i];
  }
  std::size_t best = 0;
  double largest = 0, best_merit = 0;
  for (std::size_t i = 0; i < free; ++i) {
    const double magnitude = std::abs(own[i]);
    const double merit = preference.empty() ? magnitude : magnitude * preference[order_[i]];
    largest = std::max(largest, magnitude);
    if (merit > best_merit && magnitude > tolerance) {
      best_merit = merit;
      best = i;
    }
  }
  if (largest == 0) first_exact_dependence_ = std::min(first_exact_dependence_, monomial);
  if (best_merit == 0) return;
  std::swap(order_[best], order_[free - 1]);
  for (std::size_t k = 0; k < most_; ++k) std::swap(row(k)[best], row(k)[free - 1]);
  const double pivot = own[free - 1];
  for (std::size_t i = 0; i < free; ++i) own[i] /= pivot;
  upper_[anchor * most_ + anchor] = 1 / pivot;
  kept_.push_back(monomial);
}

void Anchors::solve_lower(Rows<double> x, std::size_t columns) const {
  kernels_.substitute({lower_.data(), step(most_), 1}, x, size(), columns);
}

void Anchors::solve_lower_transposed(Rows<double> x, std::size_t columns) const {
  if (size() == 0) return;
  const std::size_t last = size() - 1;
  kernels_.substitute({&lower_[last * (most_ + 1)], -1, -step(most_)},
                      {x.data + step(last) * x.step, -x.step}, size(), columns);
}

void Anchors::solve_upper(Rows<double> x, std::size_t rows, std::size_t columns) const {
  if (rows == 0) return;
  const std::size_t last = rows - 1;
  kernels_.substitute({&upper_[last * (most_ + 1)], -1, -step(most_)},
                      {x.data + step(last) * x.step, -x.step}, rows, columns);
}

}  // namespace facsfast
