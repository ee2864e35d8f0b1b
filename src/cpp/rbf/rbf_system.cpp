#include "rbf/rbf_system.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

int least_degree(RbfBasis basis) {
  switch (basis) {
    case RbfBasis::linear:
    case RbfBasis::multiquadric:
      return 0;
    case RbfBasis::thin_plate:
    case RbfBasis::cubic:
      return 1;
    case RbfBasis::quintic:
      return 2;
    default:
      return -1;
  }
}

}  // namespace

RbfSystem::RbfSystem(const RbfTerms& terms)
    : terms_(terms),
      monomials_(terms.family().dimensions,
                 std::max(terms.family().degree, least_degree(terms.family().basis))) {}

void RbfSystem::prepare(std::span<const double> centres, std::span<const double> smoothing,
                        double tolerance) {
  count_ = terms_.count();
  const auto anchor = [&](std::span<const double> preference) {
    anchors_.choose(terms_, monomials_, centres, preference, tolerance);
    smoothing_.resize(count_);
    for (std::size_t i = 0; i < count_; ++i) smoothing_[i] = smoothing[anchors_.order()[i]];
    arrange();
    tabulate_anchors(0);
  };
  anchor({});
  // An anchor's smoothing enters every element, where a large one would round the rest away.
  const double usual = magnitude_ + std::max(0.0, std::ranges::min(smoothing));
  if (usual > 0 && std::any_of(smoothing_.end() - step(anchors_.size()), smoothing_.end(),
                               [&](double own) { return own > 16 * usual; })) {
    preference_.resize(count_);
    std::ranges::transform(smoothing, preference_.begin(),
                           [&](double own) { return std::sqrt(usual / (usual + std::abs(own))); });
    anchor(preference_);
  }
  rank_ = static_cast<std::size_t>(std::ranges::lower_bound(anchors_.kept(), terms_.monomials()) -
                                   anchors_.kept().begin());
}

void RbfSystem::arrange() {
  const std::size_t dimensions = terms_.family().dimensions, stride = anchors_.stride();
  centres_.resize(count_ * dimensions);
  axes_.resize(dimensions * stride);
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const double* given = &terms_.scaled_centres()[axis];
    double* along = &axes_[axis * stride];
    for (std::size_t i = 0; i < count_; ++i) {
      along[i] = centres_[i * dimensions + axis] = given[anchors_.order()[i] * dimensions];
    }
    std::fill(along + count_, along + stride, along[0]);
  }
}

// Makes V = Phi21 - W (Phi11 + S1) / 2.
void RbfSystem::tabulate_anchors(double ridge) {
  const RbfFamily& family = terms_.family();
  const std::size_t anchors = anchors_.size(), stride = anchors_.stride();
  const std::size_t cells = anchors * stride, free = count_ - anchors;
  // Only the positive definite bases can be without anchors, and their largest value is 1.
  largest_ = magnitude_ = least_degree(family.basis) < 0 ? 1 : 0;
  if (anchors == 0) return;
  anchor_rows_.resize(cells);
  update_.resize(3 * cells);
  const double* w = anchors_.weights();
  double* v = &update_[cells];
  double total = 0;
  for (std::size_t k = 0; k < anchors; ++k) {
    const std::size_t position = count_ - 1 - k;
    double* row = &anchor_rows_[k * stride];
    radial_.tabulate(family.basis, family.dimensions, &centres_[position * family.dimensions], 1,
                     {axes_.data(), step(stride)}, stride, row);
    for (std::size_t i = 0; i < free; ++i) {
      total += std::abs(w[k * stride + i] * row[i]);
      largest_ = std::max(largest_, std::abs(row[i]));
    }
    row[position] += smoothing_[position] + ridge;
  }
  if (free > 0) magnitude_ = std::max(magnitude_, total / static_cast<double>(free));
  kernels_.multiply({&anchor_rows_[count_ - 1], step(stride), -1}, {w, step(stride)}, Into::assign,
                    {v, step(stride)}, anchors, anchors, stride);
  for (std::size_t i = 0; i < cells; ++i) v[i] = anchor_rows_[i] - v[i] / 2;
  std::copy_n(w, cells, update_.data());
  std::copy_n(w, cells, v + cells);
}

void RbfSystem::fill(std::size_t top, std::size_t rows, std::size_t left, double ridge,
                     double* cells) const {
  const RbfFamily& family = terms_.family();
  const std::size_t anchors = anchors_.size(), stride = anchors_.stride();
  radial_.tabulate(family.basis, family.dimensions, &centres_[top * family.dimensions], rows,
                   {&axes_[left], step(stride)}, panel_width, cells);
  if (anchors > 0) {
    kernels_.multiply({&update_[top], 1, step(stride)},
                      {&update_[anchors * stride + left], step(stride)}, Into::subtract,
                      {cells, panel_width}, rows, 2 * anchors, panel_width);
  }
  for (std::size_t i = left; i < top + rows; ++i) {
    cells[(i - top) * panel_width + i - left] += smoothing_[i] + ridge;
  }
}

double RbfSystem::factorize(double ridge) {
  pivoted_ = false;
  if (ridge > 0) tabulate_anchors(ridge);
  const double least =
      cholesky_.factorize(count_ - anchors_.size(),
                          [this, ridge](std::size_t top, std::size_t rows, std::size_t left,
                                        double* cells) { fill(top, rows, left, ridge, cells); });
  return least > 0 && releases_conditions() && !prepare_release() ? 0 : least;
}

// Weights L^-T e on the anchors meet every side condition but one. Each is completed to a solution
// for zero values. Some sum of these cancels the monomials that were not asked for.
bool RbfSystem::prepare_release() {
  const std::size_t anchors = anchors_.size(), extra = anchors - rank_;
  const std::size_t width = padded<double>(extra);
  work_.assign(anchors * width, 0.0);
  for (std::size_t j = 0; j < extra; ++j) work_[(rank_ + j) * width + j] = 1;
  anchors_.solve_lower_transposed({work_.data(), step(width)}, extra);
  released_.assign((count_ + anchors) * width, 0.0);
  const Rows<double> x{released_.data(), step(width)};
  kernels_.multiply({anchor_rows_.data(), 1, step(anchors_.stride())}, {work_.data(), step(width)},
                    Into::assign_negated, x, count_, anchors, extra);
  solve_anchored(x, extra);
  for (std::size_t k = 0; k < anchors; ++k) {
    for (std::size_t j = 0; j < extra; ++j) {
      released_[(count_ - 1 - k) * width + j] += work_[k * width + j];
    }
  }
  const Rows<double> matrix = lu_.reset(extra);
  for (std::size_t j = 0; j < extra; ++j) {
    std::copy_n(&released_[(count_ + rank_ + j) * width], extra,
                matrix.data + step(j) * matrix.step);
  }
  return lu_.factorize();
}

bool RbfSystem::factorize_with_pivoting() {
  pivoted_ = true;
  const RbfFamily& family = terms_.family();
  const Rows<double> matrix = lu_.reset(count_ + rank_);
  const auto row = [&](std::size_t i) { return matrix.data + step(i) * matrix.step; };
  for (std::size_t i = 0; i < count_; ++i) {
    radial_.tabulate(family.basis, family.dimensions, &centres_[i * family.dimensions], 1,
                     {axes_.data(), step(anchors_.stride())}, padded<double>(count_), row(i));
    std::fill(row(i) + count_, row(i + 1), 0.0);
    row(i)[i] += smoothing_[i];
  }
  work_.resize(count_);
  for (std::size_t k = 0; k < rank_; ++k) {
    anchors_.tabulate(monomials_, anchors_.kept()[k], work_.data());
    for (std::size_t i = 0; i < count_; ++i) {
      row(i)[count_ + k] = row(count_ + k)[i] = work_[anchors_.order()[i]];
    }
  }
  return lu_.factorize();
}

// x has count + anchors rows. The values become w, and the rows after them U b.
void RbfSystem::solve_anchored(Rows<double> x, std::size_t columns) const {
  const std::size_t anchors = anchors_.size(), free = count_ - anchors;
  if (anchors == 0) return cholesky_.solve(x, columns);
  const std::ptrdiff_t stride = step(anchors_.stride());
  const Rows<double> polynomial{x.data + step(count_) * x.step, x.step};
  const Rows<double> anchored{polynomial.data - x.step, -x.step};
  for (std::ptrdiff_t k = 0; k < step(anchors); ++k) {
    std::copy_n(anchored.data - k * x.step, x.step, polynomial.data + k * x.step);
  }
  kernels_.multiply({anchors_.weights(), 1, stride}, {polynomial.data, x.step}, Into::subtract, x,
                    free, anchors, columns);
  cholesky_.solve(x, columns);
  kernels_.multiply({anchors_.weights(), stride, 1}, {x.data, x.step}, Into::assign_negated,
                    anchored, anchors, free, columns);
  kernels_.multiply({anchor_rows_.data(), stride, 1}, {x.data, x.step}, Into::subtract, polynomial,
                    anchors, count_, columns);
  anchors_.solve_lower(polynomial, columns);
}

void RbfSystem::solve_in_place(Rows<double> x, std::size_t columns) const {
  if (pivoted_) return lu_.solve(x, columns);
  solve_anchored(x, columns);
  if (releases_conditions()) {
    const std::size_t extra = anchors_.size() - rank_;
    const Rows<double> unwanted{x.data + step(count_ + rank_) * x.step, x.step};
    lu_.solve(unwanted, columns);
    kernels_.multiply({released_.data(), step(padded<double>(extra)), 1}, {unwanted.data, x.step},
                      Into::subtract, x, count_ + rank_, extra, columns);
  }
  anchors_.solve_upper({x.data + step(count_) * x.step, x.step}, rank_, columns);
}

void RbfSystem::solve(std::span<const double> values, std::span<double> coefficients) {
  const std::size_t outputs = values.size() / count_;
  const std::size_t tasks = (outputs + panel_width - 1) / panel_width;
  const std::size_t width = std::min(panel_width, padded<double>(outputs));
  const std::size_t cells = (count_ + anchors_.size()) * width;
  const int threads = threads_for(tasks, 0.02 * static_cast<double>(count_ * values.size()));
  work_.assign(static_cast<std::size_t>(threads) * cells, 0.0);
  std::ranges::fill(coefficients.subspan(values.size()), 0.0);
  const std::span order = anchors_.order();
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t thread) {
    const std::size_t first = task * panel_width, columns = std::min(panel_width, outputs - first);
    const auto copy = [&](const double* from, double* to) {
      // One output is common, and too short for a call to memmove.
      columns == 1 ? void(*to = *from) : void(std::copy_n(from, columns, to));
    };
    double* x = &work_[thread * cells];
    for (std::size_t i = 0; i < count_; ++i)
      copy(&values[order[i] * outputs + first], x + i * width);
    std::fill(x + count_ * width, x + cells, 0.0);
    solve_in_place({x, step(width)}, columns);
    for (std::size_t i = 0; i < count_ + rank_; ++i) {
      const std::size_t term = i < count_ ? order[i] : count_ + anchors_.kept()[i - count_];
      copy(x + i * width, &coefficients[term * outputs + first]);
    }
  });
}

}  // namespace facsfast
