// The Cholesky factor A = L L^T of a dense matrix, and the vector operations around it.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct CholeskyKernels {
  // Overwrites the lower triangle of `matrix` (size x size, aligned, size padded) with L.
  // False if it is not positive definite.
  bool (*factorize)(double* matrix, std::size_t size);
  double (*dot)(const double* a, const double* b, std::size_t size);
  // target += factor * source
  void (*add_scaled)(double* target, double factor, const double* source, std::size_t size);

  template <InstructionSet>
  static const CholeskyKernels& on();
};

}  // namespace facsfast
