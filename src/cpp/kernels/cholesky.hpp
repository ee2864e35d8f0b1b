// The blocks that dense factorisations are built from: products, substitution, small factors.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

// Columns that the products hold in registers: one tile with AVX-512, whole tiles elsewhere.
constexpr std::size_t panel_width = 24;

// A count of elements as a step between rows or columns.
static constexpr std::ptrdiff_t step(std::size_t count) {
  return static_cast<std::ptrdiff_t>(count);
}

// Element (i, k) is data[i * row_step + k * column_step]. Steps may be negative.
struct Strided {
  const double* data;
  std::ptrdiff_t row_step, column_step;
};

// Contiguous rows, `step` apart. They are read and written in whole vectors, so a count of columns
// that is not padded needs room after it.
template <class T>
struct Rows {
  T* data;
  std::ptrdiff_t step;
};

enum class Into { assign, assign_negated, add, subtract };

struct CholeskyKernels {
  // Puts a b into c; a is rows x depth and b is depth x columns.
  void (*multiply)(const Strided& a, Rows<const double> b, Into into, Rows<double> c,
                   std::size_t rows, std::size_t depth, std::size_t columns);
  // Replaces x by L^-1 x. `lower` is rows x rows, with reciprocals on its diagonal.
  void (*substitute)(const Strided& lower, Rows<double> x, std::size_t rows, std::size_t columns);
  // Replaces the upper triangle of A (size x size, rows panel_width apart) by U, A = U^T U, with
  // reciprocals on its diagonal. Returns the least pivot, or 0 if A is not positive definite.
  double (*factorize)(double* block, std::size_t size);

  template <InstructionSet>
  static const CholeskyKernels& on();
};

}  // namespace facsfast
