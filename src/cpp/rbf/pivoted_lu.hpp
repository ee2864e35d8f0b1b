// Gaussian elimination with row exchanges, for systems that have no Cholesky factor.
#pragma once

#include <cstddef>
#include <vector>

#include "facsfast/aligned.hpp"
#include "kernels/cholesky.hpp"

namespace facsfast {

class PivotedLu {
 public:
  // A matrix of zeros, for the caller to fill. Its rows are padded.
  Rows<double> reset(std::size_t size);
  // False if a pivot is zero or not finite.
  bool factorize();
  // Replaces x (size x columns) by A^-1 x.
  void solve(Rows<double> x, std::size_t columns) const;

 private:
  bool factorize(std::size_t left, std::size_t right);
  bool factorize_strip(std::size_t left, std::size_t right);
  void substitute_lower(std::size_t top, std::size_t bottom, Rows<double> x,
                        std::size_t columns) const;
  double* at(std::size_t row, std::size_t column) { return &cells_[row * stride_ + column]; }

  const CholeskyKernels& kernels_ = active<CholeskyKernels>();
  std::size_t size_ = 0, stride_ = 0;
  AlignedVector<double> cells_;  // L below the diagonal and U on it, as reciprocals, and above
  std::vector<std::size_t> exchanges_;
};

}  // namespace facsfast
