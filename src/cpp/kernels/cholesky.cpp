#include "kernels/cholesky.hpp"

#include <limits>

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using Index = std::ptrdiff_t;
constexpr Index lanes = Doubles::size;
// The sums, three vectors of b and one element of a must fit in registers.
constexpr Index tile_rows = lanes == 8 ? 8 : 4;
constexpr Index tile_vectors = 3;
// A tile narrower than a panel reads it several times, so that part must stay in the nearest cache.
constexpr Index deepest = lanes == 8 ? std::numeric_limits<Index>::max() : 96;

// Height x Vectors sums of products, held in registers.
template <Index Height, Index Vectors>
struct Tile {
  Doubles sums[Height][Vectors];

  [[gnu::always_inline]] Tile(const double* a, Index row_step, Index column_step,
                              Rows<const double> b, Index depth) {
    each([&](Index i, Index v) { sums[i][v] = Doubles(0.0); });
#pragma GCC unroll 2
    for (Index k = 0; k < depth; ++k) {
      Doubles across[Vectors];
#pragma GCC unroll 3
      for (Index v = 0; v < Vectors; ++v) {
        across[v] = Doubles::load_unaligned(b.data + k * b.step + v * lanes);
      }
      each([&](Index i, Index v) {
        sums[i][v] = xsimd::fma(Doubles(a[i * row_step + k * column_step]), across[v], sums[i][v]);
      });
    }
  }

  template <class Body>
  [[gnu::always_inline]] static void each(const Body& body) {
#pragma GCC unroll 8
    for (Index i = 0; i < Height; ++i) {
#pragma GCC unroll 3
      for (Index v = 0; v < Vectors; ++v) body(i, v);
    }
  }
};

template <Index Height, Index Vectors, bool AdjacentRows>
[[gnu::noinline, gnu::flatten]] void multiply_tile(const double* a, const Strided& steps,
                                                   Rows<const double> b, Into into, Rows<double> c,
                                                   Index depth) {
  Tile<Height, Vectors> tile(a, AdjacentRows ? 1 : steps.row_step, steps.column_step, b, depth);
  const Doubles sign(into == Into::assign || into == Into::add ? 1.0 : -1.0);
  const auto cell = [&](Index i, Index v) { return c.data + i * c.step + v * lanes; };
  if (into == Into::add || into == Into::subtract) {
    tile.each([&](Index i, Index v) {
      xsimd::fma(tile.sums[i][v], sign, Doubles::load_unaligned(cell(i, v)))
          .store_unaligned(cell(i, v));
    });
  } else {
    tile.each([&](Index i, Index v) { (tile.sums[i][v] * sign).store_unaligned(cell(i, v)); });
  }
}

// Solves for the rows from `top`, given those above.
template <Index Height, Index Vectors>
[[gnu::noinline, gnu::flatten]] void substitute_tile(Strided lower, Rows<double> x, Index top) {
  const double* left = lower.data + top * lower.row_step;
  Tile<Height, Vectors> tile(left, lower.row_step, lower.column_step, {x.data, x.step}, top);
  const double* corner = left + top * lower.column_step;
  tile.each([&](Index k, Index v) {
    const auto below = [&](Index i) { return corner[i * lower.row_step + k * lower.column_step]; };
    double* cell = x.data + (top + k) * x.step + v * lanes;
    const Doubles solved = (Doubles::load_unaligned(cell) - tile.sums[k][v]) * below(k);
#pragma GCC unroll 8
    for (Index i = k + 1; i < Height; ++i) {
      tile.sums[i][v] = xsimd::fma(Doubles(below(i)), solved, tile.sums[i][v]);
    }
    solved.store_unaligned(cell);
  });
}

// Covers rows [top, rows) of one strip of columns with ever lower tiles.
template <Index Vectors, Index Height = tile_rows, class Body>
[[gnu::always_inline]] inline void cover_strip(Index top, Index rows, Index left,
                                               const Body& body) {
  for (; top + Height <= rows; top += Height) body.template operator()<Height, Vectors>(top, left);
  if constexpr (Height > 1) cover_strip<Vectors, Height / 2>(top, rows, left, body);
}

// Calls body<Height, Vectors>(top, left) for each tile, from the top down.
template <class Body>
[[gnu::always_inline]] inline void cover(std::size_t rows, std::size_t columns, const Body& body) {
  const auto height = static_cast<Index>(rows), width = static_cast<Index>(columns);
  for (Index left = 0; left < width; left += tile_vectors * lanes) {
    if (width - left > 2 * lanes) {
      cover_strip<3>(0, height, left, body);
    } else if (width - left > lanes) {
      cover_strip<2>(0, height, left, body);
    } else {
      cover_strip<1>(0, height, left, body);
    }
  }
}

void multiply(const Strided& a, Rows<const double> b, Into into, Rows<double> c, std::size_t rows,
              std::size_t depth, std::size_t columns) {
  // A lone vector of columns reads each value once.
  const Index total = step(depth), most = step(columns) > lanes ? deepest : total;
  for (Index from = 0;; from += most) {
    const Index part = total - from < most ? total - from : most;
    cover(rows, columns, [&]<Index Height, Index Vectors>(Index top, Index left) {
      const auto kernel = a.row_step == 1 ? multiply_tile<Height, Vectors, true>
                                          : multiply_tile<Height, Vectors, Height == 1>;
      kernel(a.data + top * a.row_step + from * a.column_step, a,
             {b.data + from * b.step + left, b.step}, into, {c.data + top * c.step + left, c.step},
             part);
    });
    if (from + part == total) return;
    into = into == Into::assign || into == Into::add ? Into::add : Into::subtract;
  }
}

void substitute(const Strided& lower, Rows<double> x, std::size_t rows, std::size_t columns) {
  cover(rows, columns, [&]<Index Height, Index Vectors>(Index top, Index left) {
    substitute_tile<Height, Vectors>(lower, {x.data + left, x.step}, top);
  });
}

double factorize(double* block, std::size_t size) {
  constexpr std::size_t strip = 8;
  constexpr Index down = panel_width;
  double least = __builtin_inf();
  for (std::size_t top = 0; top < size; top += strip) {
    const std::size_t height = size - top < strip ? size - top : strip;
    double* corner = block + top * panel_width + top;
    if (top > 0) {
      multiply({block + top, 1, down}, {block + top, down}, Into::subtract, {corner, down}, height,
               top, size - top);
    }
    for (std::size_t k = 0; k < height; ++k) {
      double* row = corner + k * panel_width;
      const double pivot = row[k];
      if (!(pivot > 0)) return 0;
      least = pivot < least ? pivot : least;
      const double reciprocal = 1 / __builtin_sqrt(pivot);
      for (std::size_t j = 0; j < strip; j += lanes) {
        (Doubles::load_aligned(row + j) * reciprocal).store_aligned(row + j);
      }
      for (std::size_t i = k + 1; i < height; ++i) {
        for (std::size_t j = 0; j < strip; j += lanes) {
          double* cell = corner + i * panel_width + j;
          xsimd::fnma(Doubles(row[i]), Doubles::load_aligned(row + j), Doubles::load_aligned(cell))
              .store_aligned(cell);
        }
      }
      row[k] = reciprocal;
    }
    if (top + strip < size) {
      substitute({corner, 1, down}, {corner + strip, down}, strip, size - top - strip);
    }
  }
  return least;
}

}  // namespace

template <>
const CholeskyKernels& CholeskyKernels::on<simd::target>() {
  static constexpr CholeskyKernels table{facsfast::multiply, facsfast::substitute,
                                         facsfast::factorize};
  return table;
}

}  // namespace facsfast
