#include "facsfast/head.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"
#include "warp/rays.hpp"

namespace facsfast {

Head::Head(std::span<const double> points, std::span<const std::int32_t> rigid, double eye_distance)
    : points_(points.begin(), points.end()),
      rigid_(rigid.begin(), rigid.end()),
      eye_distance_(eye_distance) {
  require(points.size() % 3 == 0 && size() <= 100'000, "points must be n x 3, with n <= 100,000");
  require_finite(points, "points");
  require(rigid.size() >= 4 && rigid.size() <= 1000, "rigid must list from 4 to 1,000 points");
  require(eye_distance > 0 && std::isfinite(eye_distance), "eye_distance must be positive");
  for (const std::int32_t index : rigid) {
    require(index >= 0 && static_cast<std::size_t>(index) < size(),
            "rigid has an index that is not one of the points");
    require(std::ranges::count(rigid, index) == 1, "rigid lists a point twice");
  }
  rigid_points_ = rigid_among(points);
}

std::vector<double> Head::rigid_among(std::span<const double> points) const {
  require_size(points.size(), points_.size(), "shape");
  std::vector<double> chosen;
  for (const std::int32_t index : rigid_) {
    const std::span point = points.subspan(3 * static_cast<std::size_t>(index), 3);
    chosen.insert(chosen.end(), point.begin(), point.end());
  }
  return chosen;
}

ShapeFitter::ShapeFitter(std::span<const double> generic_points, double stiffness)
    : generic_(generic_points.begin(), generic_points.end()),
      points_(generic_),
      rays_(generic_.size() / 3),
      stiffness_(stiffness) {
  require(stiffness > 0 && std::isfinite(stiffness), "stiffness must be positive");
}

void ShapeFitter::reset() {
  std::ranges::copy(generic_, points_.begin());
  std::ranges::fill(rays_, Rays{});
}

void ShapeFitter::add_view(std::span<const double> points_2d, const Pose& pose,
                           const Camera& camera) {
  require_size(points_2d.size(), 2 * rays_.size(), "points_2d");
  for (std::size_t i = 0; i < rays_.size(); ++i) {
    if (!seen(points_2d, i)) continue;
    const Ray ray = ray_through(points_2d, i, pose, camera);
    const Vec3 generic = point_at(generic_, i);
    Rays& sums = rays_[i];
    sums.pull += ray.nearest_to(generic) - generic;
    sums.normal += (1 + stiffness_) * identity3 - outer(ray.direction, ray.direction);
    if (const std::optional inverse = positive_inverse(sums.normal)) {
      std::ranges::copy(generic + *inverse * sums.pull, &points_[3 * i]);
    }
  }
}

}  // namespace facsfast
