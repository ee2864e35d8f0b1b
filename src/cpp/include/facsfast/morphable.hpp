// A flexible 3D shape under weak perspective (Bartlett et al. 2001, section 9.3):
//
//   (x, y, depth) = scale * rotation * (point + sum of weight * mode) + (shift, 0).
//
// Its axes are x right, y down and z away, and its origin is the point about which it turns.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "facsfast/aligned.hpp"

namespace facsfast {

// Never changed once made, so threads may share one.
class MorphableShape {
 public:
  static constexpr std::size_t most_modes = 57, most_points = 100'000;

  // `points` is n x 3 and `modes` is k x n x 3. A weight of 1 should be a typical change.
  MorphableShape(std::span<const double> points, std::span<const float> modes);

  std::size_t size() const { return points_.size() / 3; }
  std::size_t modes() const { return modes_; }
  std::span<const float> points() const { return points_; }
  double radius() const { return radius_; }  // the points' RMS distance from their centroid

  // n x 3 x width(): each coordinate's modes, and then zeros.
  const float* table() const { return table_.data(); }
  std::size_t width() const { return padded<float>(modes_ + 7); }

 private:
  AlignedVector<float> points_, table_;
  std::size_t modes_;
  double radius_;
};

struct ShapePose {
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  // row-major
  double scale = 1;                                           // pixels to a unit
  std::array<double, 2> shift{};                              // pixels
  std::array<float, padded<float>(MorphableShape::most_modes)> weights{};
};

}  // namespace facsfast
