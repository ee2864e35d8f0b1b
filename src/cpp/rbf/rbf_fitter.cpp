#include "rbf/rbf_fitter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>

namespace facsfast {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();
constexpr double infinity = std::numeric_limits<double>::infinity();

// The largest magnitude in each column; infinity where there is a NaN.
void find_largest(std::span<const double> rows, std::size_t columns, std::vector<double>& out) {
  out.assign(columns, 0.0);
  for (std::size_t first = 0; first < rows.size(); first += columns) {
    for (std::size_t j = 0; j < columns; ++j) {
      out[j] = std::max(out[j], std::min(infinity, std::abs(rows[first + j])));
    }
  }
}

}  // namespace

void RbfQuality::include(const RbfQuality& other) {
  misses.resize(std::max(misses.size(), other.misses.size()));
  largest.resize(misses.size());
  for (std::size_t j = 0; j < other.misses.size(); ++j) {
    misses[j] = std::max(misses[j], other.misses[j]);
    largest[j] = std::max(largest[j], other.largest[j]);
  }
  dropped_monomials |= other.dropped_monomials;
}

double RbfQuality::relative_miss() const {
  double worst = 0;
  for (std::size_t j = 0; j < misses.size(); ++j) {
    if (misses[j] > 0) worst = std::max(worst, misses[j] / largest[j]);
  }
  return worst;
}

RbfFitter::RbfFitter(const RbfFamily& family, double flatness)
    : terms_(family), system_(terms_), flatness_(flatness) {}

// The rounding error of a coordinate, once the centres are mapped to [-1, 1].
double RbfFitter::rank_tolerance() const {
  double offset = 0;
  for (std::size_t axis = 0; axis < terms_.family().dimensions; ++axis) {
    offset = std::max(offset, std::abs(terms_.shift()[axis]) / terms_.scale()[axis]);
  }
  return std::max(flatness_, std::min(1e-9, 16 * rounding * (1 + offset)));
}

void RbfFitter::require_distinct(const RbfData& data, std::span<const std::size_t> names) const {
  const std::size_t dimensions = terms_.family().dimensions;
  const auto centre = [&](std::size_t i) {
    return data.centres.subspan(i * dimensions, dimensions);
  };
  std::vector<std::size_t> order(terms_.count());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::erase_if(order, [&](std::size_t i) { return data.smoothing[i] != 0; });
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    const auto [in_a, in_b] = std::ranges::mismatch(centre(a), centre(b));
    return in_a == centre(a).end() ? a < b : *in_a < *in_b;
  });
  const auto repeat = std::ranges::adjacent_find(order, [&](std::size_t a, std::size_t b) {
    return std::ranges::equal(centre(a), centre(b));
  });
  if (repeat == order.end()) return;
  const auto name = [&](std::size_t i) { return std::to_string(names.empty() ? i : names[i]); };
  throw SingularSystem("centres " + name(repeat[0]) + " and " + name(repeat[1]) +
                       " are the same point: remove one, or add smoothing");
}

// Centres that are only within rounding of a curved surface still define values on it.
void RbfFitter::require_rank() const {
  const std::size_t dimensions = terms_.family().dimensions, wanted = terms_.monomials();
  const std::span kept = system_.anchors().kept();
  const bool flat = kept.size() <= dimensions || kept[dimensions] != dimensions;
  if (!flat && system_.anchors().first_exact_dependence() >= wanted) return;
  throw SingularSystem("the polynomial term does not have full column rank (" +
                       std::to_string(system_.rank()) + "/" + std::to_string(wanted) + "): " +
                       (flat ? "centres must include " + std::to_string(dimensions + 1) +
                                   " points that span their space, not all on one line or plane"
                             : "the centres do not determine a polynomial of this degree"));
}

// Each term of a sum is rounded on its own, so the errors add up as a root of squares.
void RbfFitter::estimate_misses(std::span<const double> coefficients) {
  const double magnitude = system_.magnitude() > 0 ? system_.magnitude() : 1;
  noise_.assign(outputs_, 0.0);
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const double size = i < terms_.count() ? magnitude : 1;
    for (std::size_t j = 0; j < outputs_; ++j) {
      const double term = size * coefficients[i * outputs_ + j];
      noise_[j] += term * term;
    }
  }
  find_largest(coefficients.first(terms_.count() * outputs_), outputs_, quality_.misses);
  const double worst_row = std::max(1.0, system_.largest_magnitude() / magnitude);
  for (std::size_t j = 0; j < outputs_; ++j) {
    noise_[j] = rounding * std::sqrt(noise_[j]);
    quality_.misses[j] = std::min(infinity, worst_row * noise_[j] + ridge_ * quality_.misses[j]);
  }
}

void RbfFitter::measure(const RbfData& data, std::span<const double> coefficients) {
  residuals_.resize(data.values.size());
  terms_.sum(coefficients, data.centres, residuals_);
  for (std::size_t i = 0; i < terms_.count(); ++i) {
    for (std::size_t cell = i * outputs_; cell < (i + 1) * outputs_; ++cell) {
      residuals_[cell] =
          data.values[cell] - residuals_[cell] - data.smoothing[i] * coefficients[cell];
    }
  }
  find_largest(residuals_, outputs_, trial_misses_);
}

// Takes the trial's outputs that fit better. True if one gained enough to be worth another step.
bool RbfFitter::adopt_trial(const RbfData& data, std::span<double> coefficients) {
  measure(data, trial_);
  bool promising = false;
  for (std::size_t j = 0; j < outputs_; ++j) {
    const double miss = trial_misses_[j];
    if (!(miss < quality_.misses[j])) continue;
    promising |= miss < quality_.misses[j] / 4 && miss > noise_[j];
    quality_.misses[j] = miss;
    for (std::size_t cell = j; cell < trial_.size(); cell += outputs_) {
      coefficients[cell] = trial_[cell];
    }
  }
  return promising;
}

void RbfFitter::refine(const RbfData& data, std::span<double> coefficients) {
  measure(data, coefficients);
  quality_.misses = trial_misses_;
  trial_.resize(coefficients.size());
  const double slack = has_many_outputs() ? 8 : 1;
  bool promising = !std::ranges::equal(
      quality_.misses, noise_, [&](double miss, double noise) { return miss <= slack * noise; });
  for (int steps = 0; steps < 3 && promising; ++steps) {
    system_.solve(residuals_, trial_);
    std::ranges::transform(trial_, coefficients, trial_.begin(), std::plus{});
    promising = adopt_trial(data, coefficients);
  }
}

// Rounding moves the eigenvalues by root n to n / 4 times an element's own error. A large system
// starts with the least of these ridges, since a late breakdown would double its cost.
bool RbfFitter::factorize(const RbfData& data, std::span<const std::size_t> names) {
  const auto count = static_cast<double>(terms_.count());
  const double error = rounding * system_.magnitude(), least_ridge = std::sqrt(count) * error;
  ridge_ = count > 150 && !has_many_outputs() ? least_ridge : 0;
  double pivot = system_.factorize(ridge_);
  // A repeated centre leaves a pivot that is only rounding error.
  if (!(pivot > 1e-9 * system_.magnitude()) || system_.releases_conditions()) {
    require_distinct(data, names);
  }
  if (pivot == 0 && std::ranges::min(data.smoothing) < 0) return false;
  for (int attempt = 0; attempt < 4 && pivot == 0; ++attempt) {
    ridge_ = std::max({4 * ridge_, least_ridge, count / 4 * error});
    pivot = system_.factorize(ridge_);
  }
  return pivot > 0;
}

// False if the fit is poor for a reason other than the system's own condition.
bool RbfFitter::solve(const RbfData& data, std::span<double> coefficients) {
  system_.solve(data.values, coefficients);
  estimate_misses(coefficients);
  const double expected = quality_.relative_miss();
  const double negligible = has_many_outputs() ? 3e-8 : 1e-11;
  if (expected < negligible && !system_.releases_conditions()) return true;
  refine(data, coefficients);
  return quality_.relative_miss() < std::max(1e-9, 30 * expected);
}

void RbfFitter::fit(const RbfData& data, std::span<double> coefficients,
                    std::span<const std::size_t> names) {
  terms_.place(data.centres);
  outputs_ = data.values.size() / terms_.count();
  system_.prepare(data.centres, data.smoothing, rank_tolerance());
  quality_.dropped_monomials = system_.rank() < terms_.monomials();
  if (quality_.dropped_monomials) {
    require_distinct(data, names);
    require_rank();
  }
  find_largest(data.values, outputs_, quality_.largest);
  quality_.misses.assign(outputs_, infinity);
  noise_.assign(outputs_, 0.0);
  if (factorize(data, names) && solve(data, coefficients)) return;
  if (system_.factorize_with_pivoting()) {
    trial_.resize(coefficients.size());
    system_.solve(data.values, trial_);
    adopt_trial(data, coefficients);
  }
  if (std::ranges::max(quality_.misses) == infinity) {
    throw SingularSystem("the system is singular, or too ill-conditioned to solve in float64");
  }
}

}  // namespace facsfast
