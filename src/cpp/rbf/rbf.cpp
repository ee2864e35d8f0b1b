#include "facsfast/rbf.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "kernels/finite.hpp"
#include "kernels/rbf.hpp"
#include "rbf/rbf_system.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

void require_distinct(std::span<const double> centres, std::size_t dimensions) {
  const auto centre = [&](std::size_t i) { return centres.subspan(i * dimensions, dimensions); };
  std::vector<std::size_t> order(centres.size() / dimensions);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    const auto [in_a, in_b] = std::ranges::mismatch(centre(a), centre(b));
    return in_a == centre(a).end() ? a < b : *in_a < *in_b;
  });
  const auto repeat = std::ranges::adjacent_find(order, [&](std::size_t a, std::size_t b) {
    return std::ranges::equal(centre(a), centre(b));
  });
  if (repeat == order.end()) return;
  throw SingularSystem("centres " + std::to_string(repeat[0]) + " and " +
                       std::to_string(repeat[1]) +
                       " are the same point: remove one, or add smoothing");
}

}  // namespace

Rbf::Rbf(std::span<const double> centres, std::size_t dimensions, std::span<const double> values,
         RbfSettings settings)
    : settings_(settings), dimensions_(dimensions) {
  require(dimensions > 0 && !centres.empty() && centres.size() % dimensions == 0,
          "centres must hold one or more points of one or more dimensions");
  count_ = centres.size() / dimensions;
  require(count_ <= most_centres, "centres must hold at most 20,000 points");
  require(!values.empty() && values.size() % count_ == 0,
          "values must hold one or more outputs for each centre");
  outputs_ = values.size() / count_;
  require(settings.basis >= RbfBasis::linear && settings.basis <= RbfBasis::gaussian,
          "basis is not one of RbfBasis");
  require(std::isnormal(settings.scale) && settings.scale > 0, "scale must be positive and finite");
  require(std::isfinite(settings.smoothing) && settings.smoothing >= 0,
          "smoothing must be finite and not negative");
  require_finite(centres, "centres");
  require_finite(values, "values");
  if (settings.smoothing == 0) require_distinct(centres, dimensions);

  origin_.resize(dimensions);
  centres_.resize(centres.size());
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    for (std::size_t i = 0; i < count_; ++i) origin_[axis] += centres[i * dimensions + axis];
    origin_[axis] /= static_cast<double>(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      // The same roundings as for a query, so that a centre is at distance zero from itself.
      centres_[axis * count_ + i] =
          (centres[i * dimensions + axis] - origin_[axis]) * (1 / settings.scale);
    }
  }

  const RbfSystem system(centres_, count_, settings);
  const std::size_t terms = count_ + 1 + dimensions;
  coefficients_.resize(outputs_ * terms);
  for (std::size_t output = 0; output < outputs_; ++output) {
    const auto coefficients = std::span(coefficients_).subspan(output * terms, terms);
    for (std::size_t i = 0; i < count_; ++i) coefficients[i] = values[i * outputs_ + output];
    system.solve(coefficients);
  }
  require_fit(centres, values);
}

void Rbf::require_fit(std::span<const double> centres, std::span<const double> values) const {
  constexpr double tolerance = 1e-6;
  std::vector<double> fitted(values.size());
  evaluate_unchecked(centres, fitted);
  for (std::size_t output = 0; output < outputs_; ++output) {
    const double* weights = &coefficients_[output * (count_ + 1 + dimensions_)];
    double largest = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      largest = std::max(largest, std::abs(values[i * outputs_ + output]));
    }
    for (std::size_t i = 0; i < count_; ++i) {
      const std::size_t cell = i * outputs_ + output;
      const double miss = fitted[cell] + settings_.smoothing * weights[i] - values[cell];
      if (!(std::abs(miss) <= tolerance * largest)) refuse_ill_conditioned();
    }
  }
}

void Rbf::evaluate(std::span<const double> queries, std::span<double> out) const {
  require(queries.size() % dimensions_ == 0, "queries must have the dimensions of the centres");
  require_size(out.size(), queries.size() / dimensions_ * outputs_, "out");
  require_finite(queries, "queries");
  evaluate_unchecked(queries, out);
  require(active<FiniteKernels>().doubles(out.data(), out.size()),
          "queries are so far from the centres that the result overflows");
}

void Rbf::evaluate_unchecked(std::span<const double> queries, std::span<double> out) const {
  constexpr std::size_t chunk = 256;
  const RbfTerms terms{settings_.basis,     count_,         dimensions_,     outputs_,
                       1 / settings_.scale, origin_.data(), centres_.data(), coefficients_.data()};
  const auto kernel = active<RbfKernels>().evaluate;
  const std::size_t size = queries.size() / dimensions_, tasks = (size + chunk - 1) / chunk;
  const double nanoseconds =
      0.04 * static_cast<double>(size * count_) * static_cast<double>(8 + dimensions_ + outputs_);
  parallel_for(tasks, threads_for(tasks, nanoseconds), [&](std::size_t task, std::size_t) {
    const std::size_t first = task * chunk;
    kernel(terms, &queries[first * dimensions_], std::min(chunk, size - first),
           &out[first * outputs_]);
  });
}

}  // namespace facsfast
