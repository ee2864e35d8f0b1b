// A generic head, and its fit to one person (Bartlett et al. 2001, section 5.1.1).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/pose.hpp"
#include "facsfast/rbf.hpp"

namespace facsfast {

// Points on a face that looks at the camera: x right, y down, z away, with the origin midway
// between the eyes.
class Head {
 public:
  // `points` is n x 3. `rigid` lists at least 4 of them, not in one plane, that expressions leave
  // in place. `eye_distance` is between the centres of the eyes, in the points' unit.
  Head(std::span<const double> points, std::span<const std::int32_t> rigid, double eye_distance);

  std::span<const double> points() const { return points_; }
  std::span<const std::int32_t> rigid() const { return rigid_; }
  std::span<const double> rigid_points() const { return rigid_points_; }
  double eye_distance() const { return eye_distance_; }
  std::size_t size() const { return points_.size() / 3; }

  // The rigid rows of another size() x 3 array.
  std::vector<double> rigid_among(std::span<const double> points) const;

 private:
  std::vector<double> points_, rigid_points_;
  std::vector<std::int32_t> rigid_;
  double eye_distance_;
};

// Triangulates a person's rigid points from any number of views, in constant memory.
// Each point minimises its mean squared distance from the rays that saw it, plus `stiffness` times
// its squared distance from the generic point. So depth stays generic until the head has turned by
// about sqrt(stiffness) radians.
class ShapeFitter {
 public:
  ShapeFitter(std::span<const double> generic_points, double stiffness);

  // NaN marks a missing point.
  void add_view(std::span<const double> points_2d, const Pose& pose, const Camera& camera);
  void reset();
  std::span<const double> points() const { return points_; }

 private:
  struct Rays {
    std::array<double, 9> normal{};
    std::array<double, 3> pull{};
  };
  std::vector<double> generic_, points_;
  std::vector<Rays> rays_;
  double stiffness_;
};

// Recovers the rigid points from `views` (views x rigid x 2, poses unknown), and moves every other
// point with them by radial basis functions. One camera cannot see size, so the result keeps the
// generic head's size and frame. Writes head.size() x 3 values.
void fit_head(const Head& head, std::span<const double> views, const Camera& camera,
              RbfSettings interpolation, std::span<double> out);

}  // namespace facsfast
