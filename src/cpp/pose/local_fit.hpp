// The reprojection error near its minimum: a pose close to it, and a quadratic model from there.
// The particle filter aims its proposal with this, and reads the landmarks' noise from it.
#pragma once

#include <cstddef>
#include <vector>

#include "facsfast/pose.hpp"
#include "kernels/particles.hpp"
#include "pose/observation.hpp"
#include "pose/pose_offset.hpp"

namespace facsfast {

// The landmarks' noise is taken to be at least this share of the head's apparent radius.
constexpr double least_noise = 1e-3;

// Poses are as in pose_offset.hpp. Image lengths are in units of fx.
struct LocalFit {
  explicit LocalFit(std::size_t most_points) : points(most_points) {}

  // Gauss-Newton steps from `start`, until the linear model is good to a fraction of `noise`, a
  // share of the head's apparent radius. False, with nothing of use left, if `start` has a point
  // behind the camera.
  bool refine(const Observation& observation, const Pose& start, double noise);

  Pose anchor{};       // where the projection was linearised
  Offset minimum{};    // from the anchor
  Mat6 information{};  // J^T J, lightly damped
  Mat6 covariance{};   // its inverse: that of `minimum` under unit noise
  double misfit = 0;   // the least squared error, per degree of freedom
  bool converged = false;
  std::vector<AnchoredPoint> points;  // the visible ones first

 private:
  bool linearize(const Observation& observation, const Pose& pose);
};

}  // namespace facsfast
