#include "kernels/k_means.hpp"

#include "kernels/vector_tiles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using Move = KMeansKernels::Move;
constexpr std::size_t lanes = Doubles::size, vectors = simd::tile_vectors, span = vectors * lanes;
constexpr double far = __builtin_inf();

// Calls body(centre, vector, |c|^2 - 2 c.x) for the `span` points from `first`.
template <class Body>
void compare(const PointTiles& points, std::size_t first, const double* centres, std::size_t count,
             const Body& body) {
  constexpr std::size_t group = PointTiles::group;
  const std::size_t features = points.features;
  const double* values[vectors];
  for (std::size_t v = 0, point = first; v < vectors; ++v, point += lanes) {
    values[v] = points.values + point / group * group * features + point % group;
  }
  simd::for_each_tile<6>(count, [&]<std::size_t height>(std::size_t top) {
    const double* terms = centres + top * (features + 1);
    Doubles sums[height][vectors];
    for (std::size_t c = 0; c < height; ++c) {
      for (Doubles& sum : sums[c]) sum = Doubles(terms[c * (features + 1) + features]);
    }
    for (std::size_t f = 0; f < features; ++f) {
      for (std::size_t c = 0; c < height; ++c) {
        for (std::size_t v = 0; v < vectors; ++v) {
          sums[c][v] = xsimd::fma(Doubles::load_aligned(values[v] + f * group),
                                  Doubles(terms[c * (features + 1) + f]), sums[c][v]);
        }
      }
    }
#pragma GCC unroll 6
    for (std::size_t c = 0; c < height; ++c) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < vectors; ++v) body(top + c, v, sums[c][v]);
    }
  });
}

[[gnu::flatten]] void limited_distances(const PointTiles& given, const double* centres,
                                        std::size_t count, const double* limits, double* rows,
                                        double* sums) {
  const PointTiles points = given;
  const std::size_t size = points.tiles * PointTiles::size;
  for (std::size_t first = 0; first < size; first += span) {
    compare(points, first, centres, count, [&](std::size_t c, std::size_t v, Doubles partial) {
      const std::size_t at = first + v * lanes;
      const Doubles square = partial + Doubles::load_aligned(points.norms + at);
      xsimd::min(xsimd::max(square, Doubles(0.0)), Doubles::load_aligned(limits + at))
          .store_aligned(rows + c * size + at);
    });
  }
  for (std::size_t c = 0; c < count; ++c) {
    Doubles even(0.0), odd(0.0);
    for (std::size_t at = c * size; at < (c + 1) * size; at += 2 * lanes) {
      even += Doubles::load_aligned(rows + at);
      odd += Doubles::load_aligned(rows + at + lanes);
    }
    sums[c] = xsimd::reduce_add(even + odd);
  }
}

[[gnu::flatten]] KMeansKernels::Assignment assign_points(const PointTiles& given,
                                                         const double* centres, std::size_t count,
                                                         double* labels, Move* moves) {
  const PointTiles points = given;
  std::size_t moved = 0;
  Doubles inertia(0.0), margin(far);
  for (std::size_t first = 0; first < points.tiles * PointTiles::size; first += span) {
    Doubles best[vectors], next[vectors], nearest[vectors] = {};
    for (std::size_t v = 0; v < vectors; ++v) best[v] = next[v] = Doubles(far);
    compare(points, first, centres, count, [&](std::size_t c, std::size_t v, Doubles partial) {
      const Doubles label(static_cast<std::int32_t>(c));
      nearest[v] = xsimd::select(partial < best[v], label, nearest[v]);
      next[v] = xsimd::min(next[v], xsimd::max(best[v], partial));
      best[v] = xsimd::min(best[v], partial);
    });
    alignas(Doubles) double before[span];
    std::uint64_t changed = 0;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t at = first + v * lanes;
      const Doubles old = Doubles::load_aligned(labels + at);
      const auto real = old > -2.0;
      inertia +=
          xsimd::select(real, best[v] + Doubles::load_aligned(points.norms + at), Doubles(0.0));
      margin = xsimd::min(margin, xsimd::select(real, next[v] - best[v], Doubles(far)));
      changed |= (real & (old != nearest[v])).mask() << (v * lanes);
      old.store_aligned(before + v * lanes);
      xsimd::select(real, nearest[v], old).store_aligned(labels + at);
    }
    for (; changed != 0; changed &= changed - 1) {
      const auto lane = static_cast<std::size_t>(__builtin_ctzll(changed));
      moves[moved++] = {static_cast<std::uint32_t>(first + lane),
                        static_cast<std::int32_t>(before[lane])};
    }
  }
  return {moved, xsimd::reduce_add(inertia), xsimd::reduce_min(margin)};
}

void transfer_points(const double* points, std::size_t features, const Move* moves,
                     std::size_t count, const double* labels, double* sums) {
  const auto add = [&](const double* __restrict point, std::int32_t label, double sign) {
    double* __restrict sum = sums + static_cast<std::size_t>(label) * (features + 1);
    for (std::size_t f = 0; f < features; ++f) sum[f] += sign * point[f];
    sum[features] += sign;
  };
  for (const Move* move = moves; move != moves + count; ++move) {
    const double* point = points + move->point * features;
    if (move->from >= 0) add(point, move->from, -1.0);
    add(point, static_cast<std::int32_t>(labels[move->point]), 1.0);
  }
}

}  // namespace

template <>
const KMeansKernels& KMeansKernels::on<simd::target>() {
  static constexpr KMeansKernels table{limited_distances, assign_points, transfer_points};
  return table;
}

}  // namespace facsfast
