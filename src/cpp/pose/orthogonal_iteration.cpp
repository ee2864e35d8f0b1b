#include "pose/orthogonal_iteration.hpp"

#include <limits>

#include "pose/object_space_error.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

// The 24 rotations of a cube. Every rotation is within 63 degrees of one.
template <class Visit>
void for_each_cube_rotation(const Visit& visit) {
  const auto direction = [](std::size_t k) { return (k < 3 ? 1 : -1) * row_of(identity3, k % 3); };
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t j = 0; j < 6; ++j) {
      const Vec3 x = direction(i), y = direction(j);
      if (i % 3 != j % 3) visit(from_rows(x, y, cross(x, y)));
    }
  }
}

}  // namespace

Pose orthogonal_iteration(const Observation& observation) {
  const ObjectSpaceError error(observation);
  const auto starts = error.weak_perspective_rotations();
  // This stands only if no minimum is in front, as for points that are no view of the model.
  Pose best = error.pose_at_apparent_distance(starts[0]);
  double least = std::numeric_limits<double>::infinity();
  const auto descend_from = [&](Mat3 start) {
    for (int side = 0; side < 2; ++side) {
      const Mat3 rotation = error.descend(start);
      const double value = error(rotation);
      if (!(value < least)) return;
      if (const auto pose = error.pose_in_front(rotation)) {
        best = *pose;
        least = value;
        return;
      }
      start = error.twin(rotation);
    }
  };
  for (const Mat3& start : starts) descend_from(error.orthogonal_step(start));
  // Many points that fit well leave no room for a third, better minimum.
  if (observation.count() < 8 || least > 0.01) {
    for_each_cube_rotation([&](const Mat3& turn) { descend_from(turn * starts[0]); });
  }
  return best;
}

Pose orthogonal_iteration(std::span<const double> points_3d, std::span<const double> points_2d,
                          const Camera& camera) {
  require_points_3d(points_3d);
  require_camera(camera);
  const Observation observation(points_3d, points_2d, camera);
  require(observation.count() >= 4, "points_2d must have at least 4 points that are not NaN");
  require(observation.determines_pose(),
          "the visible points_3d or points_2d are collapsed or collinear, so they fix no pose");
  return orthogonal_iteration(observation);
}

}  // namespace facsfast
