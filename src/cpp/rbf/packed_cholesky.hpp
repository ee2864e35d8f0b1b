// The Cholesky factor A = U^T U of a matrix that is never held whole.
//
// U is kept as panels of panel_width columns, each down to the diagonal, which is the layout that
// the products read: nothing is repacked, and n rows take 4 n^2 bytes.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "kernels/cholesky.hpp"

namespace facsfast {

class PackedCholesky {
 public:
  // Writes the panel_width columns from `left` of `rows` rows of A from `top`. Columns past the
  // matrix may hold anything. Called from several threads.
  using Fill =
      std::function<void(std::size_t top, std::size_t rows, std::size_t left, double* cells)>;

  // Returns the least pivot, or 0 as soon as A proves not to be positive definite.
  double factorize(std::size_t size, const Fill& fill);

  // Replaces x (size x columns) by A^-1 x.
  void solve(Rows<double> x, std::size_t columns) const;

 private:
  struct Release {
    void operator()(double* memory) const;
  };

  void reserve(std::size_t cells);
  void update(std::size_t top, std::size_t bottom, std::size_t left, std::size_t right,
              const Fill& fill);
  void subtract(std::size_t row, std::size_t column, std::size_t from, std::size_t to);
  void eliminate(std::size_t top, std::size_t bottom, std::size_t column);
  // These count in blocks of panel_width rows or columns.
  double* block(std::size_t row, std::size_t column) const;
  std::size_t extent(std::size_t index) const;

  const CholeskyKernels& kernels_ = active<CholeskyKernels>();
  std::size_t size_ = 0, panels_ = 0, capacity_ = 0;
  std::unique_ptr<double, Release> cells_;
};

}  // namespace facsfast
