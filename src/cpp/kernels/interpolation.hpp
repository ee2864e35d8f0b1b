// Leaf loops that read a grid at a tile's positions.
#pragma once

#include <cstddef>

#include "facsfast/interpolation.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

// A Grid and a Canvas, in the plain types that kernels may use.
struct GridReading {
  const void* data;
  SampleType type;
  std::size_t axes, channels;
  double lengths[3], strides[3];  // x, y, z
  std::ptrdiff_t channel_stride;
  Canvas canvas;
};

struct InterpolationKernels {
  Sampled (*interpolate)(const GridReading& grid, const Interpolation& how, const Tile& tile);

  template <InstructionSet>
  static const InterpolationKernels& on();
};

struct NearestKernels {
  bool (*copy)(const GridReading& grid, Border border, const void* fill, const Tile& tile);

  template <InstructionSet>
  static const NearestKernels& on();
};

}  // namespace facsfast
