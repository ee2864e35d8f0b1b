// One frame's 3D points and where the camera saw them.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

#include "facsfast/pose.hpp"
#include "pose/geometry.hpp"

namespace facsfast {

// These throw std::invalid_argument for what pose.hpp rules out.
void require_camera(const Camera& camera);
void require_points_3d(std::span<const double> points_3d);

inline bool in_front(const Pose& pose, const Vec3& point) {
  return dot(row_of(pose.rotation, 2), point) + pose.translation[2] > 0;
}

// A view; the points must outlive it.
class Observation {
 public:
  // Checks points_2d. The other two must have been checked already.
  Observation(std::span<const double> points_3d, std::span<const double> points_2d,
              const Camera& camera);

  // Calls visit(index, point, sight) for each visible point; sight is (X / Z, Y / Z, 1).
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < points_2d_.size() / 2; ++i) {
      const Vec3 sight{(points_2d_[2 * i] - camera_.cx) * inverse_fx_,
                       (points_2d_[2 * i + 1] - camera_.cy) * inverse_fy_, 1};
      if (!std::isnan(sight[0]) && !std::isnan(sight[1])) visit(i, point_at(points_3d_, i), sight);
    }
  }

  bool all_in_front(const Pose& pose) const {
    bool all = true;
    for_each([&](std::size_t, const Vec3& point, const Vec3&) { all &= in_front(pose, point); });
    return all;
  }

  // Whether 4 points are visible, and lie on one line neither in space nor in the image.
  bool determines_pose() const { return determines_pose_; }

  // Of the visible points: their number, their centroid, and their mean squared distance from it,
  // in space and in the image (in units of fx).
  std::size_t count() const { return count_; }
  const Vec3& centroid() const { return centroid_; }
  double spread_3d() const { return spread_3d_; }
  double spread_2d() const { return spread_2d_; }

  // The coordinates left over once a pose is fitted.
  double degrees_of_freedom() const { return 2 * static_cast<double>(count_) - 6; }

  double aspect() const { return camera_.fy * inverse_fx_; }

 private:
  std::span<const double> points_3d_, points_2d_;
  Camera camera_;
  double inverse_fx_, inverse_fy_;
  std::size_t count_ = 0;
  Vec3 centroid_{};
  double spread_3d_ = 0, spread_2d_ = 0;
  bool determines_pose_ = false;
};

}  // namespace facsfast
