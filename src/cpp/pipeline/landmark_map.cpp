#include "facsfast/landmark_map.hpp"

#include <algorithm>

#include "facsfast/rbf.hpp"
#include "pose/pose_offset.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

LandmarkMap::LandmarkMap(std::span<const double> layout, const Head& head)
    : size_(layout.size() / 3), mapped_(2 * head.size()) {
  require(layout.size() % 3 == 0 && size_ >= 4 && size_ <= 2000,
          "layout must be x, y and z of 4 to 2,000 points");
  require_finite(layout, "layout");
  // Other units, or an axis the other way, would give wrong codes in silence.
  std::vector<double> centred(layout.size());
  const auto [centroid, radius] = centre_head(layout, centred);
  const double eyes = head.eye_distance();
  require(radius > 0.3 * eyes && radius < 2 * eyes && norm(centroid) < 1.5 * eyes,
          "layout must be in mm from the point between the eyes");
  double recess = 0;  // a face's sides lie further away than its middle
  for (std::size_t i = 0; i < size_; ++i) {
    recess += layout[3 * i] * layout[3 * i] * centred[3 * i + 2];
  }
  require(centroid[1] > -0.2 * eyes && recess > -1e-6,
          "layout must have x right, y down and z away");

  std::vector<double> identity(size_ * size_);
  for (std::size_t i = 0; i < size_; ++i) identity[i * size_ + i] = 1;
  shares_.resize(head.size() * size_);
  try {
    Rbf(layout, 3, identity, {RbfBasis::linear, eyes, 1e-5}).evaluate(head.points(), shares_);
  } catch (const SingularSystem&) {
    throw std::invalid_argument("layout must not lie in one plane");
  }
}

std::span<const double> LandmarkMap::apply(std::span<const double> landmarks) {
  require_size(landmarks.size(), 2 * size_, "landmarks");
  for (std::size_t point = 0; point < mapped_.size() / 2; ++point) {
    std::array<double, 2> sum{};
    for (std::size_t i = 0; i < size_; ++i) {
      sum += shares_[point * size_ + i] * std::array{landmarks[2 * i], landmarks[2 * i + 1]};
    }
    std::ranges::copy(sum, &mapped_[2 * point]);
  }
  return mapped_;
}

}  // namespace facsfast
