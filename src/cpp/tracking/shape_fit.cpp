#include "tracking/shape_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pose/pose_offset.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

MorphableShape::MorphableShape(std::span<const double> points, std::span<const float> modes)
    : points_(points.begin(), points.end()) {
  require(points.size() % 3 == 0 && size() >= 4 && size() <= most_points,
          "points must be from 4 to 100,000 rows of x, y and z");
  modes_ = modes.size() / points.size();
  require(modes.size() % points.size() == 0 && modes_ <= most_modes,
          "modes must be at most 57 arrays of the points' shape");
  require_finite(points_, "points");
  require_finite(modes, "modes");
  table_.resize(points.size() * width());
  for (std::size_t i = 0; i < modes.size(); ++i) {
    table_[i % points.size() * width() + i / points.size()] = modes[i];
  }
  std::vector<double> centred(points.size());
  radius_ = centre_head(points, centred).radius;
}

ShapeView::ShapeView(const ShapePose& pose, const Vec3& centre, double pixels_per_unit,
                     std::size_t side)
    : step_(pose.scale / pixels_per_unit) {
  const double angle = std::atan2(pose.rotation[3], pose.rotation[0]);
  const double cos = std::cos(angle), sin = std::sin(angle);
  roll_ = {cos, -sin, 0, sin, cos, 0, 0, 0, 1};
  const double middle = step_ * static_cast<double>(side - 1) / 2;
  const Vec3 corner = pose.scale * (pose.rotation * centre) - roll_ * Vec3{middle, middle, 0};
  map_ = {step_ * cos, -step_ * sin, corner[0] + pose.shift[0],
          step_ * sin, step_ * cos,  corner[1] + pose.shift[1]};
}

ShapePose ShapeView::from_image(ShapePose pose) const {
  const Vec3 shift = transposed(roll_) * Vec3{pose.shift[0] - map_[2], pose.shift[1] - map_[5], 0};
  pose.rotation = transposed(roll_) * pose.rotation;
  pose.scale /= step_;
  pose.shift = {shift[0] / step_, shift[1] / step_};
  return pose;
}

ShapePose ShapeView::in_image(ShapePose pose) const {
  const Vec3 shift = step_ * (roll_ * Vec3{pose.shift[0], pose.shift[1], 0});
  pose.rotation = roll_ * pose.rotation;
  pose.scale *= step_;
  pose.shift = {shift[0] + map_[2], shift[1] + map_[5]};
  return pose;
}

ShapeFit::ShapeFit(const MorphableShape& shape, std::vector<std::int32_t> chosen)
    : shape_(&shape),
      chosen_(std::move(chosen)),
      base_(shape.points().begin(), shape.points().end()),
      placed_(3 * size()),
      all_(base_.size()),
      scratch_((4 * size() + shape.width()) * shape.width()) {
  require(std::ranges::all_of(
              chosen_, [&](std::int32_t i) { return i >= 0 && std::cmp_less(i, shape.size()); }),
          "an anchor is not one of the shape's points");
}

PlacedShape ShapeFit::placed_shape(const ShapePose& pose) const {
  PlacedShape placed{base_.data(),
                     shape_->table(),
                     shape_->modes(),
                     shape_->width(),
                     pose.weights.data(),
                     {},
                     static_cast<float>(pose.scale * shape_->radius())};
  std::ranges::transform(pose.rotation, placed.matrix,
                         [&](double each) { return static_cast<float>(pose.scale * each); });
  return placed;
}

void ShapeFit::place(const ShapePose& pose) {
  active<ShapeFitKernels>().place(placed_shape(pose), chosen_.data(), size(), placed_.data());
  shift_ = pose.shift;
}

std::span<const float> ShapeFit::place_all(const ShapePose& pose) {
  active<ShapeFitKernels>().place(placed_shape(pose), nullptr, shape_->size(), all_.data());
  return all_;
}

bool ShapeFit::step(std::span<const PointEvidence> evidence, double precision, ShapePose& pose) {
  constexpr float damping = 100;  // holds a step of the pose to about a tenth of the radius
  const std::size_t modes = shape_->modes();
  decltype(pose.weights) precisions, change{};
  precisions.fill(damping);
  for (std::size_t k = 0; k < modes; ++k) {
    precisions[k] = static_cast<float>(precision);
    change[k] = -precisions[k] * pose.weights[k];
  }
  active<ShapeFitKernels>().solve(placed_shape(pose), chosen_.data(), placed_.data(),
                                  evidence.data(), size(), precisions.data(), change.data(),
                                  scratch_.data());
  const std::span move = std::span(change).subspan(modes, 6);
  if (!std::ranges::all_of(move, [](float each) { return std::abs(each) < 1; })) return false;
  for (std::size_t k = 0; k < modes; ++k) pose.weights[k] += change[k];
  pose.rotation = rotation_by({move[0], move[1], move[2]}) * pose.rotation;
  pose.shift += pose.scale * shape_->radius() * Vec2{move[4], move[5]};
  pose.scale *= std::exp(move[3]);
  return true;
}

}  // namespace facsfast
