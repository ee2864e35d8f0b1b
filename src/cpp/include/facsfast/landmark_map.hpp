// From landmarks of any layout to those that a model takes.
//
// Image positions are taken as a function of the 3D points, and interpolated by radial basis
// functions. Their affine part carries the head's pose, and the rest its expression.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/head.hpp"

namespace facsfast {

class LandmarkMap {
 public:
  // `layout` is x, y and z of 4 to 2,000 points on a typical face, in the head's frame and unit.
  LandmarkMap(std::span<const double> layout, const Head& head);

  std::size_t size() const { return size_; }

  // x and y of each of the head's points. The view lasts until the next call.
  std::span<const double> apply(std::span<const double> landmarks);

 private:
  std::size_t size_;
  std::vector<double> shares_;  // the head's points x the layout's
  std::vector<double> mapped_;
};

}  // namespace facsfast
