// Lines of sight, in the head's own frame.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

#include "facsfast/pose.hpp"
#include "pose/geometry.hpp"

namespace facsfast {

struct Ray {
  Vec3 origin, direction;  // the direction has length 1

  Vec3 nearest_to(const Vec3& point) const {
    return origin + dot(point - origin, direction) * direction;
  }
};

inline Vec3 camera_position(const Pose& pose) {
  return -1.0 * (transposed(pose.rotation) * pose.translation);
}

inline bool seen(std::span<const double> points_2d, std::size_t index) {
  return !std::isnan(points_2d[2 * index]) && !std::isnan(points_2d[2 * index + 1]);
}

inline Ray ray_through(std::span<const double> points_2d, std::size_t index, const Pose& pose,
                       const Camera& camera) {
  const Vec3 sight{(points_2d[2 * index] - camera.cx) / camera.fx,
                   (points_2d[2 * index + 1] - camera.cy) / camera.fy, 1};
  return {camera_position(pose), transposed(pose.rotation) * normalized(sight)};
}

}  // namespace facsfast
