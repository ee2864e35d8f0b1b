#include <cmath>

#include "facsfast/warp.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

void align_2d(const ImageView& image, std::span<const double, 6> points, const Crop& crop,
              double eyes_to_mouth, std::span<float> out) {
  require_size(out.size(), checked(crop).rows * crop.columns, "out");
  require_finite(points.subspan<0, 2>(), "right_eye");
  require_finite(points.subspan<2, 2>(), "left_eye");
  require_finite(points.subspan<4, 2>(), "mouth");
  require(eyes_to_mouth >= 1 && eyes_to_mouth <= 4096, "eyes_to_mouth must be from 1 to 4,096");
  const double dx = points[2] - points[0], dy = points[3] - points[1];
  const double apart = std::hypot(dx, dy);
  require(apart > 0, "right_eye and left_eye are the same point");
  const double x = (points[0] + points[2]) / 2, y = (points[1] + points[3]) / 2;
  const double drop = ((points[5] - y) * dx - (points[4] - x) * dy) / apart;
  require(drop > 0, "the mouth must lie below the eyes: right_eye is the subject's own right");

  const double across = 1 / crop.eye_distance, down = drop / (apart * eyes_to_mouth);
  Affine map{dx * across, -dy * down, x, dy * across, dx * down, y};
  map[2] -= map[0] * crop.eye_column() + map[1] * crop.eye_row();
  map[5] -= map[3] * crop.eye_column() + map[4] * crop.eye_row();
  Resampler(out.size()).affine(image, map, crop.columns, out);
}

}  // namespace facsfast
