#include "kernels/positions.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

Doubles counting_from(double first) {
  alignas(64) static constexpr double numbers[]{0, 1, 2, 3, 4, 5, 6, 7};
  return Doubles::load_aligned(numbers) + first;
}

void homography(const double* matrix, const Tile& tile) {
  double m[9];
  __builtin_memcpy(m, matrix, sizeof m);
  const Tile t = tile;
  const bool affine = m[6] == 0 && m[7] == 0 && m[8] == 1;
  for (std::size_t row = 0; row < t.rows; ++row) {
    const Doubles y(static_cast<double>(t.top + row));
    Doubles x = counting_from(static_cast<double>(t.left));
    for (std::size_t column = 0; column < t.columns; column += lanes, x += lanes) {
      // In a matrix product's order, so that a position halfway between pixels rounds alike.
      const auto product = [&](const double* r) { return xsimd::fma(y, Doubles(r[1]), x * r[0]) + r[2]; };
      Doubles across = product(m), down = product(m + 3);
      if (!affine) {
        const Doubles depth = product(m + 6);
        const Doubles divisor = xsimd::select(depth == 0.0, Doubles(0x1p-52), depth);
        across /= divisor;
        down /= divisor;
      }
      across.store_aligned(t.xs + row * t.stride + column);
      down.store_aligned(t.ys + row * t.stride + column);
    }
  }
}

void polynomial_row(const double* coefficients, std::size_t degree, double left, std::size_t size,
                    double* out) {
  Doubles x = counting_from(left);
  for (std::size_t column = 0; column < size; column += lanes, x += lanes) {
    Doubles sum(coefficients[degree]);
    for (std::size_t k = degree; k-- > 0;) sum = sum * x + coefficients[k];
    sum.store_aligned(out + column);
  }
}

void add_thin_plate(const ThinPlateTerm* terms, std::size_t count, const double* across,
                    const double* down, const Tile& tile) {
  const Tile t = tile;
  for (std::size_t k = 0; k < count; ++k) {
    const ThinPlateTerm term = terms[k];
    for (std::size_t column = 0; column < t.columns; column += lanes) {
      const Doubles dx = Doubles::load_unaligned(across + column) - term.x, dx2 = dx * dx;
      for (std::size_t row = 0, cell = column; row < t.rows; ++row, cell += t.stride) {
        const Doubles dy = Doubles(down[row]) - term.y, r2 = dy * dy + dx2;
        const Doubles phi = r2 * xsimd::log(r2 + 1e-300);
        (phi * term.x_weight + Doubles::load_aligned(t.xs + cell)).store_aligned(t.xs + cell);
        (phi * term.y_weight + Doubles::load_aligned(t.ys + cell)).store_aligned(t.ys + cell);
      }
    }
  }
}

void spread_nodes(const double* nodes, const double* shares, const Tile& tile, double* out) {
  const std::size_t rows = tile.rows, columns = tile.columns, stride = tile.stride;
  for (std::size_t column = 0; column < columns; column += lanes) {
    Doubles node_rows[chebyshev_nodes];
    for (std::size_t j = 0; j < chebyshev_nodes; ++j) {
      node_rows[j] = Doubles(0.0);
      for (std::size_t i = 0; i < chebyshev_nodes; ++i) {
        node_rows[j] += Doubles::load_aligned(shares + i * stride + column) * nodes[j * chebyshev_nodes + i];
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      Doubles sum(0.0);
      for (std::size_t j = 0; j < chebyshev_nodes; ++j) sum += node_rows[j] * shares[j * stride + row];
      sum.store_aligned(out + row * stride + column);
    }
  }
}

}  // namespace

template <>
const PositionKernels& PositionKernels::on<simd::target>() {
  static constexpr PositionKernels table{facsfast::homography, facsfast::polynomial_row,
                                         facsfast::add_thin_plate, facsfast::spread_nodes};
  return table;
}

}  // namespace facsfast
