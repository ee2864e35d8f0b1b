// The linear system behind an Rbf, solved on the null space of its side conditions.
//
// With P = [1, centres] = Q R, the weights are w = Q (0, y). Every basis is positive definite on
// that space, so y comes from a Cholesky factor: half the work of LU, and no pivoting.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/rbf.hpp"
#include "kernels/cholesky.hpp"

namespace facsfast {

[[noreturn]] void refuse_ill_conditioned();

class RbfSystem {
 public:
  // centres: dimensions x count, already divided by the scale. Throws SingularSystem.
  RbfSystem(std::span<const double> centres, std::size_t count, const RbfSettings& settings);

  // Takes one output's values in the first `count` elements, and leaves w, b and A.
  void solve(std::span<double> coefficients) const;

 private:
  void factorize_affine_part(std::span<const double> centres);
  void fill(std::span<const double> centres, const RbfSettings& settings);
  void project();
  void reflect(std::size_t term, double* vector) const;
  double* row(std::size_t index) { return &matrix_[index * stride_]; }
  const double* row(std::size_t index) const { return &matrix_[index * stride_]; }

  const CholeskyKernels& kernels_ = active<CholeskyKernels>();
  std::size_t count_, terms_, stride_;
  std::vector<double> reflectors_;  // terms x count: Q is the product of the I - v v^T
  std::vector<double> triangle_;    // terms x count: row k holds column k of R
  std::vector<double> coupling_;    // terms x count: the first rows of Q^T Phi Q
  AlignedVector<double> matrix_;    // Phi, then Q^T Phi Q, then the factor of its trailing block
};

}  // namespace facsfast
