// Radial basis functions, and their weighted sums at many points.
#pragma once

#include <cstddef>

#include "facsfast/rbf.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

struct RbfTerms {
  RbfBasis basis;
  std::size_t count, dimensions, outputs;
  double inverse_scale;
  const double* origin;        // dimensions
  const double* centres;       // dimensions x count, as (c - origin) / scale
  const double* coefficients;  // outputs x (count + 1 + dimensions)
};

struct RbfKernels {
  // Replaces each r^2 by phi(r). `values` is aligned and `size` is padded.
  void (*apply_basis)(RbfBasis basis, double* values, std::size_t size);
  // queries: size x dimensions; out: size x outputs.
  void (*evaluate)(const RbfTerms& terms, const double* queries, std::size_t size, double* out);

  template <InstructionSet>
  static const RbfKernels& on();
};

}  // namespace facsfast
