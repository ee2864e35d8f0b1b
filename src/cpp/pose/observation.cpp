#include "pose/observation.hpp"

#include "runtime/checks.hpp"

namespace facsfast {
namespace {

// Whether points with this covariance are over 1e-5 as wide as they are long, and their length is
// more than the rounding of their mean.
bool spans_a_plane(const Mat3& covariance, const Vec3& mean) {
  const double spread = trace(covariance);
  if (!std::isnormal(spread) || spread <= 1e-20 * dot(mean, mean)) return false;
  const Mat3 shape = (1 / spread) * covariance;
  return 1 - dot(shape, shape) > 2e-10;
}

}  // namespace

void require_camera(const Camera& camera) {
  require(std::isnormal(camera.fx) && std::isnormal(camera.fy) && camera.fx > 0 && camera.fy > 0 &&
              std::isfinite(camera.cx) && std::isfinite(camera.cy),
          "camera_matrix must be finite, with positive focal lengths");
}

void require_points_3d(std::span<const double> points_3d) {
  require(points_3d.size() % 3 == 0 && points_3d.size() >= 12 && points_3d.size() <= 3'000'000,
          "points_3d must hold from 4 to 1,000,000 points");
  require_finite(points_3d, "points_3d");
}

Observation::Observation(std::span<const double> points_3d, std::span<const double> points_2d,
                         const Camera& camera)
    : points_3d_(points_3d),
      points_2d_(points_2d),
      camera_(camera),
      inverse_fx_(1 / camera.fx),
      inverse_fy_(1 / camera.fy) {
  require_size(points_2d.size(), points_3d.size() / 3 * 2, "points_2d");
  Vec3 point_sum{}, sight_sum{};
  std::size_t count = 0;
  for_each([&](std::size_t, const Vec3& point, const Vec3& sight) {
    require(std::abs(sight[0]) <= 1e6 && std::abs(sight[1]) <= 1e6,
            "points_2d must be NaN, or finite and within 1e6 focal lengths of the image's centre");
    point_sum += point;
    sight_sum += sight;
    ++count;
  });
  count_ = count;
  if (count < 4) return;
  const double share = 1 / static_cast<double>(count);
  const Vec3 centroid = share * point_sum, mean_sight = share * sight_sum;
  Mat3 in_space{};
  double xx = 0, xy = 0, yy = 0;
  for_each([&](std::size_t, const Vec3& point, const Vec3& sight) {
    const Vec3 p = point - centroid, s = sight - mean_sight;
    in_space += outer(p, p);
    xx += s[0] * s[0];
    xy += s[0] * s[1];
    yy += s[1] * s[1];
  });
  centroid_ = centroid;
  spread_3d_ = share * trace(in_space);
  spread_2d_ = share * (xx + aspect() * aspect() * yy);
  determines_pose_ = spans_a_plane(share * in_space, centroid) &&
                     spans_a_plane(share * Mat3{xx, xy, 0, xy, yy}, mean_sight);
}

}  // namespace facsfast
