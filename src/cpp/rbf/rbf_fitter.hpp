// Fits interpolants as well as float64 allows, and says how well that was.
//
// Where rounding leaves the matrix indefinite, a ridge the size of that rounding is added. Where a
// fit may have lost digits, it is measured against its own values and refined. LU is the last
// resort.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "rbf/rbf_system.hpp"
#include "rbf/rbf_terms.hpp"

namespace facsfast {

struct RbfData {
  std::span<const double> centres;    // count x dimensions, finite
  std::span<const double> values;     // count x outputs, finite
  std::span<const double> smoothing;  // count, finite
};

// A fit that misses by more than this share of its largest value is ill-conditioned.
constexpr double tolerable_miss = 1e-6;

// How far fits can be trusted.
struct RbfQuality {
  // For each output: the most by which an equation is missed (measured, or estimated if it is
  // small), and the largest value.
  std::vector<double> misses, largest;
  // A monomial was left out, because the centres lie on a curve or surface such as a sphere.
  bool dropped_monomials = false;

  void include(const RbfQuality& other);
  double relative_miss() const;
};

// Keeps its memory between fits.
class RbfFitter {
 public:
  // Centres count as lying in a plane if they are within rounding of it, or within `flatness` of
  // their own extent.
  explicit RbfFitter(const RbfFamily& family, double flatness = 0);
  RbfFitter(const RbfFitter&) = delete;
  RbfFitter& operator=(const RbfFitter&) = delete;

  // coefficients: (count + monomials) x outputs. Throws SingularSystem, which calls each centre by
  // its entry in `names`, or by its row.
  void fit(const RbfData& data, std::span<double> coefficients,
           std::span<const std::size_t> names = {});

  const RbfTerms& terms() const { return terms_; }
  const RbfQuality& quality() const { return quality_; }

 private:
  double rank_tolerance() const;
  void require_distinct(const RbfData& data, std::span<const std::size_t> names) const;
  void require_rank() const;
  // Then a second solution or a measurement would cost as much as the factor.
  bool has_many_outputs() const { return outputs_ > 8 + terms_.count() / 64; }
  bool factorize(const RbfData& data, std::span<const std::size_t> names);
  bool solve(const RbfData& data, std::span<double> coefficients);
  void estimate_misses(std::span<const double> coefficients);
  void measure(const RbfData& data, std::span<const double> coefficients);
  bool adopt_trial(const RbfData& data, std::span<double> coefficients);
  void refine(const RbfData& data, std::span<double> coefficients);

  RbfTerms terms_;
  RbfSystem system_;
  double flatness_, ridge_ = 0;
  std::size_t outputs_ = 0;
  RbfQuality quality_;
  std::vector<double> trial_, residuals_, trial_misses_, noise_;
};

}  // namespace facsfast
