#include "rbf/rbf_system.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/rbf.hpp"

namespace facsfast {
namespace {

[[noreturn]] void refuse_rank(std::size_t dimensions) {
  throw SingularSystem("the affine term does not have full rank: centres must include " +
                       std::to_string(dimensions + 1) +
                       " points that span their space, not all on one line or plane");
}

}  // namespace

void refuse_ill_conditioned() {
  throw SingularSystem(
      "the system is too ill-conditioned to fit its own values: add smoothing, merge centres that "
      "nearly coincide, or give a gaussian or exponential basis a smaller scale");
}

RbfSystem::RbfSystem(std::span<const double> centres, std::size_t count,
                     const RbfSettings& settings)
    : count_(count), terms_(centres.size() / count + 1), stride_(padded<double>(count)) {
  factorize_affine_part(centres);
  fill(centres, settings);
  project();
  if (!kernels_.factorize(matrix_.data(), stride_)) refuse_ill_conditioned();
}

void RbfSystem::reflect(std::size_t term, double* vector) const {
  const double* reflector = &reflectors_[term * count_];
  kernels_.add_scaled(vector, -kernels_.dot(reflector, vector, count_), reflector, count_);
}

void RbfSystem::factorize_affine_part(std::span<const double> centres) {
  constexpr double least_independence = 1e-9;  // share of an axis that the others do not explain
  if (count_ < terms_) refuse_rank(terms_ - 1);
  triangle_.assign(count_, 1);
  triangle_.insert(triangle_.end(), centres.begin(), centres.end());
  reflectors_.resize(terms_ * count_);
  for (std::size_t k = 0; k < terms_; ++k) {
    double* column = &triangle_[k * count_];
    const double whole = std::sqrt(kernels_.dot(column, column, count_));
    const double rest = std::sqrt(kernels_.dot(column + k, column + k, count_ - k));
    if (!std::isfinite(whole)) refuse_ill_conditioned();
    if (rest <= least_independence * whole) refuse_rank(terms_ - 1);
    double* reflector = &reflectors_[k * count_];
    const double norm = std::sqrt(rest * (rest + std::abs(column[k])));
    for (std::size_t i = k; i < count_; ++i) reflector[i] = column[i] / norm;
    reflector[k] += std::copysign(rest, column[k]) / norm;
    for (std::size_t later = k; later < terms_; ++later) reflect(k, &triangle_[later * count_]);
  }
}

// Only the lower triangle is used, here and below.
void RbfSystem::fill(std::span<const double> centres, const RbfSettings& settings) {
  matrix_.resize(stride_ * stride_);
  const auto apply_basis = active<RbfKernels>().apply_basis;
  for (std::size_t i = 0; i < count_; ++i) {
    double* cells = row(i);
    for (std::size_t axis = 0; axis + 1 < terms_; ++axis) {
      const double* x = &centres[axis * count_];
      const double own = x[i];
      for (std::size_t j = 0; j < i; ++j) cells[j] += (x[j] - own) * (x[j] - own);
    }
    apply_basis(settings.basis, cells, padded<double>(i + 1));
    cells[i] += settings.smoothing;
  }
}

void RbfSystem::project() {
  std::vector<double> u(count_);
  for (std::size_t k = 0; k < terms_; ++k) {
    // (I - v v^T) M (I - v v^T) = M - v u^T - u v^T, with u = M v - (v^T M v / 2) v.
    const double* v = &reflectors_[k * count_];
    for (std::size_t i = 0; i < count_; ++i) {
      u[i] = kernels_.dot(row(i), v, i + 1);
      kernels_.add_scaled(u.data(), v[i], row(i), i);
    }
    kernels_.add_scaled(u.data(), -kernels_.dot(u.data(), v, count_) / 2, v, count_);
    for (std::size_t i = 0; i < count_; ++i) {
      kernels_.add_scaled(row(i), -v[i], u.data(), i + 1);
      kernels_.add_scaled(row(i), -u[i], v, i + 1);
    }
  }
  // The affine rows and the padding become an identity, which leaves the trailing block aligned.
  coupling_.resize(terms_ * count_);
  for (std::size_t i = 0; i < stride_; ++i) {
    if (i < terms_ || i >= count_) {
      std::fill_n(row(i), i, 0.0);
      row(i)[i] = 1;
      continue;
    }
    for (std::size_t k = 0; k < terms_; ++k) coupling_[k * count_ + i] = row(i)[k];
    std::fill_n(row(i), terms_, 0.0);
  }
}

void RbfSystem::solve(std::span<double> coefficients) const {
  double* y = coefficients.data();
  double* affine = y + count_;
  for (std::size_t k = 0; k < terms_; ++k) reflect(k, y);
  std::copy_n(y, terms_, affine);
  std::fill_n(y, terms_, 0.0);
  for (std::size_t i = terms_; i < count_; ++i) {
    y[i] = (y[i] - kernels_.dot(row(i), y, i)) / row(i)[i];
  }
  for (std::size_t i = count_; i-- > terms_;) {
    y[i] /= row(i)[i];
    kernels_.add_scaled(y, -y[i], row(i), i);
  }
  for (std::size_t k = terms_; k-- > 0;) {
    const double* column = &triangle_[k * count_];
    affine[k] = (affine[k] - kernels_.dot(&coupling_[k * count_], y, count_)) / column[k];
    kernels_.add_scaled(affine, -affine[k], column, k);
  }
  for (std::size_t k = terms_; k-- > 0;) reflect(k, y);
}

}  // namespace facsfast
