// Passes in float64 along rows as they lie in memory: one sample against many vectors, the
// features' moments, and the kernel function of finished sums.
#pragma once

#include <cstddef>

#include "facsfast/svm_kernel.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

constexpr std::size_t swept_together = 8;

template <class T>
struct RowKernels {
  // sums[v] = the sum over `length` features of `sample` and the row at vectors + v * stride.
  // The bits depend neither on T nor on the other rows.
  using Sweep = void (*)(const double* sample, const T* vectors, std::size_t count,
                         std::size_t stride, std::size_t length, double* sums);
  Sweep products, squared_distances;

  // Of the first `length` features of `count` rows.
  void (*moments)(const T* rows, std::size_t count, std::size_t stride, std::size_t length,
                  double* means, double* variances);
};

struct SvmRowKernels {
  RowKernels<float> floats;
  RowKernels<double> doubles;

  // Turns sums into kernel values, within a few ulp. False if a sum was not finite.
  bool (*apply)(const KernelFunction& kernel, double* values, std::size_t size);

  // Rounds to float32. False if a result is not finite.
  bool (*narrow)(const double* values, std::size_t size, float* rounded);

  template <InstructionSet>
  static const SvmRowKernels& on();
};

}  // namespace facsfast
