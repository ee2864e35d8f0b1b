// Dot products and squared distances between two sets of rows, and the SVM kernels of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct SvmRows {
  const float* first;
  std::size_t count, stride;
};

struct SvmKernels {
  // sums[s * sums_stride + v] += the sum over `length` columns of samples[s] and vectors[v].
  // The rows of `vectors` are aligned, and padded with zeros.
  using Pairwise = void (*)(SvmRows samples, SvmRows vectors, std::size_t length, float* sums,
                            std::size_t sums_stride);
  Pairwise add_products;
  Pairwise add_squared_distances;

  // In place, from squared distances or products.
  void (*gaussian)(float* values, std::size_t size, float gamma);
  void (*polynomial)(float* values, std::size_t size, float gamma, float constant, int degree);
  void (*inverse_quadratic)(float* values, std::size_t size, float constant);

  // The sum over blocks of 16 aligned weights times the 16 values from the block's start.
  float (*block_products)(const float* values, const float* weights, const std::uint32_t* starts,
                          std::size_t blocks);

  template <InstructionSet>
  static const SvmKernels& on();
};

}  // namespace facsfast
