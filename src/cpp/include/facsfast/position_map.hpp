// Maps from the pixels of an output to the positions in an image that they show.
//
// Positions are (x, y) = (column, row), with the centre of the first pixel at (0, 0). A map views
// the arrays that it is given, so they must outlive it.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"

namespace facsfast {

// A rectangle of output pixels, and room for their positions.
struct Tile {
  std::size_t top, left, rows, columns;
  std::size_t stride;  // the map's tile_columns(); the whole stride of each row may be written
  double *xs, *ys, *zs;
};

class PositionMap {
 public:
  virtual ~PositionMap() = default;
  virtual void locate(const Tile& tile) const = 0;
  // Whether it gives z as well, and so samples a volume.
  virtual bool has_depth() const { return false; }
  virtual std::size_t tile_rows() const { return 16; }
  virtual std::size_t tile_columns() const { return 128; }
};

// Positions that are listed for every pixel, in an array of (axis, row, column).
class ListedPositions final : public PositionMap {
 public:
  // The axes are x, y and, if there are three, z. Strides count elements.
  ListedPositions(const double* positions, std::size_t axes, std::array<std::ptrdiff_t, 3> strides);
  void locate(const Tile& tile) const override;
  bool has_depth() const override { return axes_ == 3; }

 private:
  const double* positions_;
  std::size_t axes_;
  std::array<std::ptrdiff_t, 3> strides_;
};

// (x, y, 1) times a 3 x 3 matrix, over its last element.
class Homography final : public PositionMap {
 public:
  explicit Homography(std::span<const double, 9> matrix);
  void locate(const Tile& tile) const override;

 private:
  std::span<const double, 9> matrix_;
};

// Two rows, for x and for y, of coefficients of 1, x, y, x^2, x y, y^2, x^3 and so on.
class PolynomialMap final : public PositionMap {
 public:
  explicit PolynomialMap(std::span<const double> coefficients);
  void locate(const Tile& tile) const override;

 private:
  std::span<const double> coefficients_;
  std::size_t degree_ = 0;
};

// An affine map in each triangle of a mesh, and (-1, -1) outside it.
class PiecewiseAffineMap final : public PositionMap {
 public:
  // corners: triangles x 3 x 2; matrices: triangles x 2 x 3.
  PiecewiseAffineMap(std::span<const double> corners, std::span<const double> matrices);
  void locate(const Tile& tile) const override;

 private:
  std::span<const double> corners_, matrices_;
};

// sum_i w_i r_i^2 log r_i^2 + a_0 + a_1 x + a_2 y, where r_i is the distance from centre i.
//
// The term of a distant centre is smooth, so each tile takes it at 8 x 8 Chebyshev nodes and
// interpolates. Only as many centres are taken at every pixel as `tolerance` requires.
class ThinPlateMap final : public PositionMap {
 public:
  // centres: n x 2; coefficients: (n + 3) x 2, the w and then the a. No coordinate is off by more
  // than `tolerance` pixels. `pixels`, the output's size, sets the size of a tile.
  ThinPlateMap(std::span<const double> centres, std::span<const double> coefficients,
               double tolerance, std::size_t pixels);
  void locate(const Tile& tile) const override;
  std::size_t tile_rows() const override { return side_; }
  std::size_t tile_columns() const override { return side_; }

 private:
  std::span<const double> centres_, coefficients_;
  double tolerance_;
  std::size_t side_;
  AlignedVector<double> nodes_;   // from the tile's corner
  AlignedVector<double> shares_;  // nodes x side: Lagrange's basis at each pixel
};

}  // namespace facsfast
