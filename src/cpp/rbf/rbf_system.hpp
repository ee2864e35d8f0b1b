// The linear system behind an interpolant:  (Phi + S) w + P b = values,  P^T w = 0.
//
// The side conditions fix the anchors' weights at -W^T times the others. On what remains, every
// basis is positive definite if the polynomial has that basis's least degree, so a Cholesky factor
// serves: half the work of LU, and no pivoting (Beatson, Light and Billings, 2000). A lower degree
// is solved at the least one, and then the side conditions that it lacks are released.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "kernels/rbf.hpp"
#include "rbf/anchors.hpp"
#include "rbf/packed_cholesky.hpp"
#include "rbf/pivoted_lu.hpp"
#include "rbf/rbf_terms.hpp"

namespace facsfast {

class RbfSystem {
 public:
  // `terms` must outlive the system.
  explicit RbfSystem(const RbfTerms& terms);

  // Starts on the centres at which the terms are now placed. See Anchors for `tolerance`.
  void prepare(std::span<const double> centres, std::span<const double> smoothing,
               double tolerance);
  // Factorises with `ridge` added to the smoothing. Returns the least pivot, or 0 on breakdown.
  double factorize(double ridge);
  // Factorises the whole system by LU instead. False if it is singular.
  bool factorize_with_pivoting();
  // values: count x outputs; coefficients: terms x outputs.
  void solve(std::span<const double> values, std::span<double> coefficients);

  const Anchors& anchors() const { return anchors_; }
  std::size_t rank() const { return rank_; }  // of P
  bool releases_conditions() const { return rank_ < anchors_.size(); }
  // The typical size of what is added up to make an element. Rounding errors are relative to it.
  double magnitude() const { return magnitude_; }
  // The same for the worst equation, which is an outlier's.
  double largest_magnitude() const { return std::max(magnitude_, largest_); }

 private:
  void arrange();
  void tabulate_anchors(double ridge);
  void fill(std::size_t top, std::size_t rows, std::size_t left, double ridge, double* cells) const;
  bool prepare_release();
  void solve_anchored(Rows<double> x, std::size_t columns) const;
  void solve_in_place(Rows<double> x, std::size_t columns) const;

  const RbfTerms& terms_;
  const RbfKernels& radial_ = active<RbfKernels>();
  const CholeskyKernels& kernels_ = active<CholeskyKernels>();
  Monomials monomials_;  // up to the basis's least degree, if that is the higher
  Anchors anchors_;
  PackedCholesky cholesky_;
  PivotedLu lu_;  // of the whole system if pivoted_, else of the released conditions
  bool pivoted_ = false;
  std::size_t count_ = 0, rank_ = 0;
  double magnitude_ = 0, largest_ = 0;
  std::vector<double> preference_;
  // All in the anchors' order of centres.
  std::vector<double> centres_, smoothing_;  // count x dimensions; count
  AlignedVector<double> axes_;               // dimensions x stride
  AlignedVector<double> anchor_rows_;        // anchors x stride: their rows of Phi + S
  AlignedVector<double> update_;             // W^T, V^T, W^T: the matrix is Phi - W V^T - V W^T
  AlignedVector<double> released_;           // solutions for zero values that break one condition
  AlignedVector<double> work_;
};

}  // namespace facsfast
