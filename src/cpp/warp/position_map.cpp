#include "facsfast/position_map.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/positions.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr std::size_t highest_degree = 63;

// The first of the coefficients whose powers of x and y add up to `degree`.
constexpr std::size_t terms_below(std::size_t degree) { return degree * (degree + 1) / 2; }

struct Span {
  double from, to;
};

// The part of `span` that a triangle covers at height y. Its own edges count as inside.
Span within(const double* corners, double y, Span span) {
  constexpr double slack = 1e-10;  // pixels; above the rounding of a point that lies on an edge
  for (std::size_t edge = 0; edge < 3; ++edge) {
    const double *a = corners + 2 * edge, *b = corners + 2 * ((edge + 1) % 3);
    const double* opposite = corners + 2 * ((edge + 2) % 3);
    const double dx = b[0] - a[0], dy = b[1] - a[1];
    const double area = dx * (opposite[1] - a[1]) - dy * (opposite[0] - a[0]);
    const double side = std::copysign(1.0, area);
    // Inside, room >= slope * (x - a[0]).
    const double room = side * dx * (y - a[1]) + slack * (std::abs(dx) + std::abs(dy));
    const double slope = side * dy;
    if (area == 0 || (slope == 0 && room < 0)) return {1, 0};
    if (slope > 0) span.to = std::min(span.to, a[0] + room / slope);
    if (slope < 0) span.from = std::max(span.from, a[0] + room / slope);
  }
  return span;
}

// Whether a triangle lies wholly to one side of `span` along an axis.
bool misses(const double* corners, std::size_t axis, Span span) {
  const auto [low, high] = std::minmax({corners[axis], corners[2 + axis], corners[4 + axis]});
  return high < span.from - 1 || low > span.to + 1;
}

Span pixels(std::size_t first, std::size_t count) {
  return {static_cast<double>(first), static_cast<double>(first + count - 1)};
}

}  // namespace

ListedPositions::ListedPositions(const double* positions, std::size_t axes,
                                 std::array<std::ptrdiff_t, 3> strides)
    : positions_(positions), axes_(axes), strides_(strides) {
  require(axes == 2 || axes == 3, "positions must have 2 or 3 axes");
}

void ListedPositions::locate(const Tile& tile) const {
  const std::array targets{tile.xs, tile.ys, tile.zs};
  const auto offset = [&](std::size_t index, std::size_t axis) {
    return static_cast<std::ptrdiff_t>(index) * strides_[axis];
  };
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    const double* from = positions_ + offset(axis, 0) + offset(tile.top, 1) + offset(tile.left, 2);
    if (strides_[2] == 1) {
      for (std::size_t row = 0; row < tile.rows; ++row) {
        std::copy_n(from + offset(row, 1), tile.columns, targets[axis] + row * tile.stride);
      }
      continue;
    }
    for (std::size_t column = 0; column < tile.columns; ++column) {
      for (std::size_t row = 0; row < tile.rows; ++row) {
        targets[axis][row * tile.stride + column] = from[offset(row, 1) + offset(column, 2)];
      }
    }
  }
}

Homography::Homography(std::span<const double, 9> matrix) : matrix_(matrix) {
  require_finite(std::span<const double>(matrix), "inverse_map");
}

void Homography::locate(const Tile& tile) const {
  active<PositionKernels>().homography(matrix_.data(), tile);
}

PolynomialMap::PolynomialMap(std::span<const double> coefficients) : coefficients_(coefficients) {
  while (2 * terms_below(degree_ + 1) < coefficients.size()) ++degree_;
  require(2 * terms_below(degree_ + 1) == coefficients.size() && degree_ <= highest_degree,
          "inverse_map must hold two whole polynomials, of degree 63 at most");
  require_finite(coefficients, "inverse_map");
}

void PolynomialMap::locate(const Tile& tile) const {
  std::array<double, highest_degree + 1> along_row{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double* coefficients = &coefficients_[axis * coefficients_.size() / 2];
    for (std::size_t row = 0; row < tile.rows; ++row) {
      const auto y = static_cast<double>(tile.top + row);
      for (std::size_t x_power = 0; x_power <= degree_; ++x_power) {
        double sum = 0;
        for (std::size_t y_power = degree_ - x_power + 1; y_power-- > 0;) {
          sum = sum * y + coefficients[terms_below(x_power + y_power) + y_power];
        }
        along_row[x_power] = sum;
      }
      active<PositionKernels>().polynomial_row(along_row.data(), degree_,
                                               static_cast<double>(tile.left), tile.columns,
                                               (axis == 0 ? tile.xs : tile.ys) + row * tile.stride);
    }
  }
}

PiecewiseAffineMap::PiecewiseAffineMap(std::span<const double> corners,
                                       std::span<const double> matrices)
    : corners_(corners), matrices_(matrices) {
  require(corners.size() % 6 == 0, "corners must be whole triangles");
  require_size(matrices.size(), corners.size(), "matrices");
  require_finite(corners, "corners");
}

void PiecewiseAffineMap::locate(const Tile& tile) const {
  std::fill_n(tile.xs, tile.rows * tile.stride, -1.0);
  std::fill_n(tile.ys, tile.rows * tile.stride, -1.0);
  const Span across = pixels(tile.left, tile.columns), down = pixels(tile.top, tile.rows);
  for (std::size_t first = 0; first < corners_.size(); first += 6) {
    const double *corners = &corners_[first], *m = &matrices_[first];
    if (misses(corners, 0, across) || misses(corners, 1, down)) continue;
    for (std::size_t row = 0; row < tile.rows; ++row) {
      const double y = down.from + static_cast<double>(row);
      const Span covered = within(corners, y, across);
      if (!(covered.from <= covered.to)) continue;
      const auto last = static_cast<int>(covered.to - across.from);
      const double x_start = m[0] * across.from + m[1] * y + m[2], x_step = m[0];
      const double y_start = m[3] * across.from + m[4] * y + m[5], y_step = m[3];
      double *xs = tile.xs + row * tile.stride, *ys = tile.ys + row * tile.stride;
      for (auto i = static_cast<int>(std::ceil(covered.from - across.from)); i <= last; ++i) {
        xs[i] = x_start + x_step * i;
        ys[i] = y_start + y_step * i;
      }
    }
  }
}

}  // namespace facsfast
