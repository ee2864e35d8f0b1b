// A few centres that determine the polynomial, chosen by Gaussian elimination with pivoting.
//
// With the monomials at the anchors as P1 = L U, those at the other centres are P2 = W P1.
// Centres are reordered to put the anchors last: anchor k is at position count - 1 - k.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "kernels/cholesky.hpp"
#include "rbf/rbf_terms.hpp"

namespace facsfast {

class Anchors {
 public:
  // centres: count x dimensions; preference: count, in (0, 1], or empty. A monomial is left out if
  // it is within `tolerance` of a sum of earlier ones at every centre.
  void choose(const RbfTerms& terms, const Monomials& monomials, std::span<const double> centres,
              std::span<const double> preference, double tolerance);

  std::size_t size() const { return kept_.size(); }
  std::span<const std::size_t> order() const { return order_; }  // the centre at each position
  std::span<const std::size_t> kept() const { return kept_; }    // the monomial of each anchor
  // The first monomial that depends on the others without any rounding error, if there is one.
  std::size_t first_exact_dependence() const { return first_exact_dependence_; }
  std::size_t stride() const { return stride_; }             // count, in whole panels
  const double* weights() const { return weights_.data(); }  // size x stride: W^T, then zeros
  // One monomial at every centre, in their first order.
  void tabulate(const Monomials& monomials, std::size_t index, double* out) const;

  // These replace x by L^-1 x, L^-T x, and U^-1 x for the first `rows` anchors.
  void solve_lower(Rows<double> x, std::size_t columns) const;
  void solve_lower_transposed(Rows<double> x, std::size_t columns) const;
  void solve_upper(Rows<double> x, std::size_t rows, std::size_t columns) const;

 private:
  std::size_t most_central();
  void eliminate(std::size_t monomial, std::span<const double> preference, double tolerance);
  double* row(std::size_t index) { return &weights_[index * stride_]; }

  const CholeskyKernels& kernels_ = active<CholeskyKernels>();
  std::size_t count_ = 0, dimensions_ = 0, stride_ = 0, most_ = 0, first_exact_dependence_ = 0;
  std::vector<std::size_t> order_, kept_;
  std::vector<double> coordinates_;  // dimensions x count, in [-1, 1]
  std::vector<double> distances_;
  std::vector<double> lower_, upper_;  // most x most: L, and U^T with reciprocals on its diagonal
  AlignedVector<double> weights_;
};

}  // namespace facsfast
