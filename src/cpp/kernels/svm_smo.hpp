// The passes over the samples in one step of sequential minimal optimisation.
//
// A sample's residual is its label (+1 or -1) less its margin without the intercept. Arrays are
// aligned and padded to whole vectors, and what lies in the padding never matters.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

struct SmoSamples {
  std::size_t count;
  double* residuals;
  const double* diagonal;  // K(x, x)
  // Bit i % 8 of byte i / 8: whether coefficient i may move that way. Zero from `count` on.
  const std::uint8_t *may_rise, *may_fall;
};

struct SmoExtremes {
  double highest;     // residual among those that may rise; -infinity if none may
  double lowest;      // residual among those that may fall; infinity if none may
  std::size_t riser;  // the last sample that has `highest`
};

// Stands in for a curvature that is not positive.
constexpr double least_curvature = 1e-12;

struct SmoKernels {
  SmoExtremes (*extremes)(const SmoSamples& samples);

  // The same, after residuals -= first_change * first_row + second_change * second_row.
  SmoExtremes (*step)(const SmoSamples& samples, const float* first_row, double first_change,
                      const float* second_row, double second_change);

  // The last sample whose fall, paired with the riser's rise, gains most; `count` if none gains.
  std::size_t (*best_faller)(const SmoSamples& samples, std::size_t riser, const float* riser_row);

  // sums += weight * row, for exactly `size` values at any address.
  void (*add_row)(const float* row, double weight, std::size_t size, double* sums);

  template <InstructionSet>
  static const SmoKernels& on();
};

}  // namespace facsfast
