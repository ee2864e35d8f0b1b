#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "facsfast/head.hpp"
#include "runtime/checks.hpp"
#include "warp/rays.hpp"

namespace facsfast {
namespace {

constexpr double slight_stiffness =
    1e-3;  // depth follows the views once they differ by a few degrees
constexpr int most_rounds = 300;
constexpr double settled = 1e-5;  // of the eye distance

Vec3 centroid(std::span<const double> points) {
  const std::size_t count = points.size() / 3;
  Vec3 sum{};
  for (std::size_t i = 0; i < count; ++i) sum += point_at(points, i);
  return (1 / static_cast<double>(count)) * sum;
}

// Moves `points` onto `target` by a similarity, which the views cannot tell from a change of pose.
void align(std::span<const double> points, std::span<const double> target, std::span<double> out) {
  const Vec3 from = centroid(points), to = centroid(target);
  Mat3 covariance{};
  double spread = 0, target_spread = 0;
  for (std::size_t i = 0; i < points.size() / 3; ++i) {
    const Vec3 p = point_at(points, i) - from, q = point_at(target, i) - to;
    covariance += outer(q, p);
    spread += dot(p, p);
    target_spread += dot(q, q);
  }
  const Mat3 map = std::sqrt(target_spread / spread) * nearest_rotation(covariance);
  for (std::size_t i = 0; i < points.size() / 3; ++i) {
    std::ranges::copy(to + map * (point_at(points, i) - from), &out[3 * i]);
  }
}

// Adds the views that fix a pose, and returns how many those are.
std::size_t triangulate(ShapeFitter& fitter, std::span<const double> shape,
                        std::span<const double> views, const Camera& camera) {
  const std::size_t count = shape.size() / 3;
  std::size_t used = 0;
  for (; !views.empty(); views = views.subspan(2 * count)) {
    const std::span view = views.first(2 * count);
    std::size_t visible = 0;
    for (std::size_t i = 0; i < count; ++i) visible += seen(view, i) ? 1 : 0;
    if (visible < 4) continue;
    fitter.add_view(view, orthogonal_iteration(shape, view, camera), camera);
    ++used;
  }
  return used;
}

}  // namespace

void fit_head(const Head& head, std::span<const double> views, const Camera& camera,
              RbfSettings interpolation, std::span<double> out) {
  const std::span generic = head.rigid_points();
  const std::size_t per_view = 2 * head.rigid().size();
  require(views.size() % per_view == 0 && views.size() / per_view <= 10'000,
          "views must be pictures x rigid points x 2, with at most 10,000 pictures");
  require(std::ranges::none_of(views, [](double x) { return std::isinf(x); }),
          "views contains infinity; NaN marks a missing point");
  require_size(out.size(), head.points().size(), "out");

  ShapeFitter fitter(generic, slight_stiffness);
  std::vector<double> shape(generic.begin(), generic.end()), next(shape.size());
  for (int round = 0; round < most_rounds; ++round) {
    fitter.reset();
    require(triangulate(fitter, shape, views, camera) > 0,
            "views must include a picture with at least 4 points that are not NaN");
    align(fitter.points(), generic, next);
    const bool done = std::ranges::equal(shape, next, [&](double before, double after) {
      return std::abs(after - before) < settled * head.eye_distance();
    });
    shape.swap(next);
    if (done) break;
  }
  Rbf(generic, 3, shape, interpolation).evaluate(head.points(), out);
}

}  // namespace facsfast
