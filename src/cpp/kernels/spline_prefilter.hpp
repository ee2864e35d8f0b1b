// The recursive filter from samples to B-spline coefficients, on several lines side by side.
#pragma once

#include <cstddef>

#include "facsfast/border.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

struct SplineLines {
  static constexpr std::size_t width = 16;  // lines at a time

  double* values;
  std::size_t length, inner, lines;
  double poles[2];      // 0 for none
  std::size_t horizon;  // samples after which the larger pole has died away
  Border border;
};

struct SplinePrefilterKernels {
  // Filters up to `width` lines from `first` on. `scratch` is aligned, and holds
  // width * (length + 2 horizon).
  void (*filter)(const SplineLines& lines, std::size_t first, double* scratch);

  template <InstructionSet>
  static const SplinePrefilterKernels& on();
};

}  // namespace facsfast
