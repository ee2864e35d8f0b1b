// Gauss-Newton steps for the pose and weights of a morphable shape, from uncertain moves of some of
// its points.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/image.hpp"
#include "facsfast/morphable.hpp"
#include "kernels/shape_fit.hpp"
#include "pose/geometry.hpp"

namespace facsfast {

using Vec2 = std::array<double, 2>;

// An upright, square picture that follows a shape.
class ShapeView {
 public:
  // `centre`, in the shape's frame, lies in its middle.
  ShapeView(const ShapePose& pose, const Vec3& centre, double pixels_per_unit, std::size_t side);

  const Affine& to_image() const { return map_; }
  ShapePose from_image(ShapePose pose) const;
  ShapePose in_image(ShapePose pose) const;

 private:
  Mat3 roll_;
  double step_;
  Affine map_;
};

// It allocates only when it is made. The shape must outlive it.
class ShapeFit {
 public:
  ShapeFit(const MorphableShape& shape, std::vector<std::int32_t> chosen);

  std::size_t size() const { return chosen_.size(); }
  std::span<const std::int32_t> chosen() const { return chosen_; }

  // What the modes are added to: at first, the shape's own points.
  std::span<float> base() { return base_; }

  // Finds the chosen points, for position() and step().
  void place(const ShapePose& pose);
  Vec2 position(std::size_t index) const {
    return {placed_[3 * index] + shift_[0], placed_[3 * index + 1] + shift_[1]};
  }

  // From the evidence for each chosen point, and a prior that holds each weight to 0 with this
  // precision. False, with `pose` unchanged, if the step would be senseless.
  bool step(std::span<const PointEvidence> evidence, double precision, ShapePose& pose);

  // x, y and depth of every point, without the shift. The view lasts until the next call.
  std::span<const float> place_all(const ShapePose& pose);

 private:
  PlacedShape placed_shape(const ShapePose& pose) const;

  const MorphableShape* shape_;
  std::vector<std::int32_t> chosen_;
  AlignedVector<float> base_, placed_, all_, scratch_;
  Vec2 shift_{};
};

}  // namespace facsfast
