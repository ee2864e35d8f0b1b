// Squared distances from points to a few centres, with points in the vector lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

// Rows of a value per point are aligned, and padded to whole tiles.
struct PointTiles {
  static constexpr std::size_t size = 32;  // points in a tile
  static constexpr std::size_t group =
      8;  // points side by side, so that reads go up through memory

  std::size_t tiles, features;
  const double* values;  // groups x features x group
  const double* norms;   // a row of |x|^2
};

// A centre c is features + 1 terms: -2 c, and then |c|^2.
struct KMeansKernels {
  // For each centre, a row of min(limit, squared distance), and that row's sum.
  void (*distances)(const PointTiles& points, const double* centres, std::size_t count,
                    const double* limits, double* rows, double* sums);

  struct Move {
    std::uint32_t point;
    std::int32_t from;
  };
  struct Assignment {
    std::size_t moves;  // points whose label changed
    double inertia;     // the sum of squared distances
    double margin;      // the least lead of a nearest centre over the next
  };
  // Updates a row of labels, in which padding is marked -2, and lists the changes.
  Assignment (*assign)(const PointTiles& points, const double* centres, std::size_t count,
                       double* labels, Move* moves);

  // Moves points between the clusters' sums, each of which is the features and then a count.
  void (*transfer)(const double* points, std::size_t features, const Move* moves, std::size_t count,
                   const double* labels, double* sums);

  template <InstructionSet>
  static const KMeansKernels& on();
};

}  // namespace facsfast
