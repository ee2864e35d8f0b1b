// The error that orthogonal iteration minimises: sum |(I - v v^T)(R p + t)|^2, the squared
// distances of the posed points from their unit lines of sight v.
//
// The best t is linear in R, so the error is a quadratic form in R's nine elements, and an
// iteration takes the same time for any number of points.
#pragma once

#include <array>
#include <optional>

#include "facsfast/pose.hpp"
#include "pose/geometry.hpp"
#include "pose/observation.hpp"

namespace facsfast {

// Rotations here map the model's axes to those of a camera turned to face the points, which keeps
// the depth of a distant head accurate. Errors are shares of the points' own spread.
class ObjectSpaceError {
 public:
  // The observation must determine a pose, and outlive this object.
  explicit ObjectSpaceError(const Observation& observation);

  double operator()(const Mat3& rotation) const { return dot(rotation, form_ * rotation); }

  // The two rotations that fit the points' principal plane under weak perspective.
  std::array<Mat3, 2> weak_perspective_rotations() const;

  // Half a turn about the principal plane's normal. For planar points this keeps the error, and
  // swaps a pose behind the camera for one in front.
  Mat3 twin(const Mat3& rotation) const {
    return rotation * (outer(2 * row_of(axes_, 2), row_of(axes_, 2)) - identity3);
  }

  // Drops each posed point onto its line of sight, and turns the model onto the results.
  Mat3 orthogonal_step(const Mat3& rotation) const;

  // The local minimum below a rotation.
  Mat3 descend(Mat3 rotation) const;

  // The pose with the best translation, unless that leaves a point behind the camera.
  std::optional<Pose> pose_in_front(const Mat3& rotation) const;

  // The pose that has the points' apparent size and direction, as near as it can in front.
  Pose pose_at_apparent_distance(const Mat3& rotation) const;

 private:
  std::optional<Vec3> newton_turn(const Mat3& rotation) const;

  const Observation& observation_;
  double radius_;
  Mat3 facing_{};                    // the camera's axes to the turned camera's
  Mat3 scatter_{};                   // mean p p^T, for centred points in units of the radius
  Mat3 axes_{};                      // its eigenvectors
  Mat3 sight_by_point_{};            // mean v p^T
  std::array<Mat3, 3> translation_;  // t_k = dot(translation_[k], R)
  std::array<double, 81> form_{};
};

}  // namespace facsfast
