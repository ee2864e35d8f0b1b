#include "rbf/pivoted_lu.hpp"

#include <algorithm>
#include <cmath>

namespace facsfast {
namespace {

constexpr std::size_t strip = padded<double>(1);

}  // namespace

Rows<double> PivotedLu::reset(std::size_t size) {
  size_ = size;
  stride_ = padded<double>(size) | strip;  // an odd number of cache lines, to use every cache set
  cells_.assign(size * stride_, 0.0);
  exchanges_.resize(size);
  return {cells_.data(), step(stride_)};
}

bool PivotedLu::factorize() { return factorize(0, size_); }

bool PivotedLu::factorize_strip(std::size_t left, std::size_t right) {
  for (std::size_t k = left; k < right; ++k) {
    std::size_t best = k;
    for (std::size_t i = k + 1; i < size_; ++i) {
      if (std::abs(*at(i, k)) > std::abs(*at(best, k))) best = i;
    }
    if (!std::isnormal(*at(best, k))) return false;
    exchanges_[k] = best;
    if (best != k) std::swap_ranges(at(k, 0), at(k, 0) + size_, at(best, 0));
    const double reciprocal = *at(k, k) = 1 / *at(k, k);
    for (std::size_t i = k + 1; i < size_; ++i) {
      const double factor = *at(i, k) *= reciprocal;
      for (std::size_t j = k + 1; j < right; ++j) *at(i, j) -= factor * *at(k, j);
    }
  }
  return true;
}

// Halves the columns, so that nearly all of the work is in products.
bool PivotedLu::factorize(std::size_t left, std::size_t right) {
  if (right - left <= strip) return factorize_strip(left, right);
  constexpr std::size_t deepest = 4 * panel_width;
  const std::size_t middle = left + std::min(deepest, padded<double>((right - left) / 2));
  if (!factorize(left, middle)) return false;
  const std::ptrdiff_t down = step(stride_);
  substitute_lower(left, middle, {at(left, middle), down}, right - middle);
  for (std::size_t top = middle; top < size_; top += panel_width) {
    kernels_.multiply({at(top, left), down, 1}, {at(left, middle), down}, Into::subtract,
                      {at(top, middle), down}, std::min(panel_width, size_ - top), middle - left,
                      right - middle);
  }
  return factorize(middle, right);
}

void PivotedLu::substitute_lower(std::size_t top, std::size_t bottom, Rows<double> x,
                                 std::size_t columns) const {
  for (std::size_t i = 1; top + i < bottom; ++i) {
    kernels_.multiply({&cells_[(top + i) * stride_ + top], 1, 1}, {x.data, x.step}, Into::subtract,
                      {x.data + step(i) * x.step, x.step}, 1, i, columns);
  }
}

void PivotedLu::solve(Rows<double> x, std::size_t columns) const {
  const auto row = [&](std::size_t i) { return x.data + step(i) * x.step; };
  for (std::size_t k = 0; k < size_; ++k) {
    if (exchanges_[k] != k) std::swap_ranges(row(k), row(k) + columns, row(exchanges_[k]));
  }
  substitute_lower(0, size_, x, columns);
  kernels_.substitute({&cells_[(size_ - 1) * (stride_ + 1)], -step(stride_), -1},
                      {row(size_ - 1), -x.step}, size_, columns);
}

}  // namespace facsfast
