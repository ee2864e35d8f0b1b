// Leaf loops of the position maps.
#pragma once

#include <cstddef>

#include "facsfast/position_map.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

constexpr std::size_t chebyshev_nodes = 8;

struct ThinPlateTerm {
  double x, y, x_weight, y_weight;
};

struct PositionKernels {
  void (*homography)(const double* matrix, const Tile& tile);
  // out[i] = sum_k coefficients[k] (left + i)^k, in whole vectors.
  void (*polynomial_row)(const double* coefficients, std::size_t degree, double left,
                         std::size_t size, double* out);
  // Adds the terms at each (across[column], down[row]) of the tile.
  void (*add_thin_plate)(const ThinPlateTerm* terms, std::size_t count, const double* across,
                         const double* down, const Tile& tile);
  // out = shares^T nodes shares, where `shares` is chebyshev_nodes x the tile's stride.
  void (*spread_nodes)(const double* nodes, const double* shares, const Tile& tile, double* out);

  template <InstructionSet>
  static const PositionKernels& on();
};

}  // namespace facsfast
