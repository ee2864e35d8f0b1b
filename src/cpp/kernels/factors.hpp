// Sums over chosen rows of a matrix, for a factor analyser's posterior.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

// Rows of an aligned matrix, whose width is padded. The vectors that go with it are likewise.
struct ChosenRows {
  const float* matrix;
  std::size_t width;
  const std::uint32_t* rows;
  std::size_t count;
};

struct FactorKernels {
  // out (width x width) = the sum of row^T row. Below the diagonal, it may be left as it was.
  void (*outer_products)(const ChosenRows& chosen, float* out);
  // out = the sum of weights[i] * row i.
  void (*combine)(const ChosenRows& chosen, const float* weights, float* out);
  // out[i] = row i . vector.
  void (*project)(const ChosenRows& chosen, const float* vector, float* out);

  template <InstructionSet>
  static const FactorKernels& on();
};

}  // namespace facsfast
