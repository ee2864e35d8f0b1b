#include "pose/object_space_error.hpp"

#include <algorithm>
#include <complex>

namespace facsfast {

ObjectSpaceError::ObjectSpaceError(const Observation& observation)
    : observation_(observation), radius_(std::sqrt(observation.spread_3d())) {
  Vec3 ahead{};
  observation.for_each(
      [&](std::size_t, const Vec3&, const Vec3& sight) { ahead += normalized(sight); });
  ahead = normalized(ahead);
  const Vec3 right = normalized(cross({0, 1, 0}, ahead));
  facing_ = from_rows(right, cross(ahead, right), ahead);

  // With Q = I - v v^T, the means of Q, of Q_ab p and of Q_ab p p^T.
  const double share = 1 / static_cast<double>(observation.count());
  Mat3 rejection{};
  std::array<Vec3, 9> first{};
  std::array<Mat3, 9> second{};
  observation.for_each([&](std::size_t, const Vec3& point, const Vec3& sight) {
    const Vec3 p = (1 / radius_) * (point - observation.centroid());
    const Vec3 v = normalized(facing_ * sight);
    Mat3 q = share * (identity3 - outer(v, v));
    q[8] = share * (v[0] * v[0] + v[1] * v[1]);  // the same, without the cancellation
    const Mat3 square = outer(p, p);
    rejection += q;
    scatter_ += share * square;
    sight_by_point_ += outer(share * v, p);
    for (const std::size_t ab : {0U, 1U, 2U, 4U, 5U, 8U}) {
      first[ab] += q[ab] * p;
      second[ab] += q[ab] * square;
    }
  });
  axes_ = principal_axes(scatter_);
  const auto upper = [](std::size_t a, std::size_t b) {
    return 3 * std::min(a, b) + std::max(a, b);
  };
  const Mat3 inverse = positive_inverse(rejection).value_or(Mat3{});
  std::array<Mat3, 3> coupling;
  for (std::size_t k = 0; k < 3; ++k) {
    coupling[k] = from_rows(first[upper(k, 0)], first[upper(k, 1)], first[upper(k, 2)]);
  }
  for (std::size_t k = 0; k < 3; ++k) {
    translation_[k] = -inverse[3 * k] * coupling[0] - inverse[3 * k + 1] * coupling[1] -
                      inverse[3 * k + 2] * coupling[2];
    form_ += outer(coupling[k], translation_[k]);
  }
  for (std::size_t i = 0; i < 9; ++i) {
    for (std::size_t j = 0; j < 9; ++j) {
      form_[9 * i + j] += second[upper(i / 3, j / 3)][3 * (i % 3) + j % 3];
    }
  }
}

std::array<Mat3, 2> ObjectSpaceError::weak_perspective_rotations() const {
  // The plane's two axes appear in the image as a and b. Their unseen depths follow, up to a
  // shared sign, from their being perpendicular and equally long.
  const auto appearance = [&](const Vec3& axis) {
    const Vec3 seen = (1 / dot(axis, scatter_ * axis)) * (sight_by_point_ * axis);
    return Vec3{seen[0], seen[1], 0};
  };
  const Vec3 a = appearance(row_of(axes_, 0)), b = appearance(row_of(axes_, 1));
  const auto depths = std::sqrt(std::complex(dot(b, b) - dot(a, a), -2 * dot(a, b)));
  const auto rotation = [&](double sign) {
    return nearest_rotation(outer(Vec3{a[0], a[1], sign * depths.real()}, row_of(axes_, 0)) +
                            outer(Vec3{b[0], b[1], sign * depths.imag()}, row_of(axes_, 1)));
  };
  return {rotation(1), rotation(-1)};
}

Mat3 ObjectSpaceError::orthogonal_step(const Mat3& rotation) const {
  return nearest_rotation(rotation * scatter_ - form_ * rotation);
}

std::optional<Vec3> ObjectSpaceError::newton_turn(const Mat3& rotation) const {
  const Vec3 x = row_of(rotation, 0), y = row_of(rotation, 1), z = row_of(rotation, 2);
  const std::array<Mat3, 3> tangents{from_rows({}, -1 * z, y), from_rows(z, {}, -1 * x),
                                     from_rows(-1 * y, x, {})};
  Mat3 gauss_newton;
  for (std::size_t k = 0; k < 3; ++k) {
    const Mat3 image = form_ * tangents[k];
    for (std::size_t l = 0; l <= k; ++l) {
      gauss_newton[3 * k + l] = gauss_newton[3 * l + k] = dot(image, tangents[l]);
    }
  }
  const Mat3 pull = (form_ * rotation) * transposed(rotation);
  const Mat3 hessian = gauss_newton + 0.5 * (pull + transposed(pull)) - trace(pull) * identity3;
  // Away from a minimum, the least damping that makes the Hessian positive definite.
  double damping = 0;
  for (int attempt = 0; attempt < 24; ++attempt) {
    if (const auto inverse = positive_inverse(hessian + damping * identity3)) {
      return -1 * (*inverse * skew_part(pull));
    }
    damping = std::max(4 * damping, 0.1 * std::abs(trace(pull)) + 1e-14);
  }
  return std::nullopt;
}

// Orthogonal steps never raise the error, but need thousands of rounds for flat or distant points.
// Each round therefore tries Newton's step first.
Mat3 ObjectSpaceError::descend(Mat3 rotation) const {
  constexpr double rounding = 1e-15, longest_turn = 0.7, converged = 1e-8;
  double error = (*this)(rotation);
  const auto move_to = [&](const Mat3& next) {
    const double next_error = (*this)(next);
    if (!(next_error <= error + rounding)) return false;
    rotation = next;
    error = next_error;
    return true;
  };
  for (int round = 0; round < 100; ++round) {
    bool moved = false;
    if (const auto turn = newton_turn(rotation)) {
      const double length = norm(*turn);
      double share = longest_turn / std::max(length, longest_turn);
      for (int attempt = 0; attempt < 8 && !moved; ++attempt, share /= 3) {
        moved = move_to(rotation_by(share * *turn) * rotation);
      }
      if (length < converged) break;
    }
    if (!moved && !move_to(orthogonal_step(rotation))) break;
  }
  return rotation;
}

std::optional<Pose> ObjectSpaceError::pose_in_front(const Mat3& rotation) const {
  const Vec3 centre{dot(translation_[0], rotation), dot(translation_[1], rotation),
                    dot(translation_[2], rotation)};
  Pose pose{transposed(facing_) * rotation, transposed(facing_) * (radius_ * centre)};
  pose.translation = pose.translation - pose.rotation * observation_.centroid();
  return observation_.all_in_front(pose) ? std::optional(pose) : std::nullopt;
}

Pose ObjectSpaceError::pose_at_apparent_distance(const Mat3& rotation) const {
  const Mat3 turned = transposed(facing_) * rotation;
  double depth = radius_ / std::sqrt(observation_.spread_2d());
  observation_.for_each([&](std::size_t, const Vec3& point, const Vec3&) {
    depth = std::max(depth, radius_ - dot(row_of(turned, 2), point - observation_.centroid()));
  });
  return {turned, (depth / facing_[8]) * row_of(facing_, 2) - turned * observation_.centroid()};
}

}  // namespace facsfast
