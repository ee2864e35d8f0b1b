// Small changes of pose as 6-vectors, and their covariances.
//
// An offset is a turn about the head's centroid in the camera's axes (the quaternion
// (1, turn / 2)), a shift right and down in head radii, and a relative change of distance along the
// line of sight. Each part moves the image by about as many head radii, whatever the units, the
// camera and the distance, so one set of constants serves them all.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "facsfast/pose.hpp"
#include "pose/geometry.hpp"

namespace facsfast {

using Offset = std::array<double, 6>;
using Mat6 = std::array<double, 36>;  // row-major

template <std::size_t N>
void narrow(const std::array<double, N>& values, float (&floats)[N]) {
  for (std::size_t i = 0; i < N; ++i) floats[i] = static_cast<float>(values[i]);
}

// Between the poses of a head and those of its centred copy.
struct HeadFrame {
  Vec3 centroid{};
  double radius = 1;

  Pose centred(const Pose& pose) const {
    return {pose.rotation, (1 / radius) * (pose.translation + pose.rotation * centroid)};
  }
  Pose restored(const Pose& pose) const {
    return {pose.rotation, radius * pose.translation - pose.rotation * centroid};
  }
};

// Writes the points centred on their centroid, with a radius of 1.
inline HeadFrame centre_head(std::span<const double> points, std::span<double> out) {
  const std::size_t count = points.size() / 3;
  Vec3 sum{};
  for (std::size_t i = 0; i < count; ++i) sum += point_at(points, i);
  const Vec3 centroid = (1 / static_cast<double>(count)) * sum;
  double squares = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = points[i] - centroid[i % 3];
    squares += out[i] * out[i];
  }
  const double radius =
      std::isnormal(squares) ? std::sqrt(squares / static_cast<double>(count)) : 1;
  for (double& coordinate : out) coordinate *= 1 / radius;
  return {centroid, radius};
}

// Both poses are of a head that is centred on its centroid and has a radius of 1.
inline Pose moved(const Pose& pose, const Offset& offset) {
  return {rotation_by({offset[0], offset[1], offset[2]}) * pose.rotation,
          (1 + offset[5]) * pose.translation + Vec3{offset[3], offset[4], 0}};
}

inline Offset offset_between(const Pose& from, const Pose& to) {
  const Vec3 turn = turn_of(to.rotation * transposed(from.rotation));
  const double ratio = to.translation[2] / from.translation[2];
  const Vec3 shift = to.translation - ratio * from.translation;
  return {turn[0], turn[1], turn[2], shift[0], shift[1], ratio - 1};
}

inline Mat6 plus_diagonal(Mat6 m, double value) {
  for (std::size_t i = 0; i < 6; ++i) m[7 * i] += value;
  return m;
}

inline Mat6 product(const Mat6& a, const Mat6& b) {
  Mat6 sums{};
#pragma GCC unroll 6
  for (std::size_t i = 0; i < 6; ++i) {
#pragma GCC unroll 6
    for (std::size_t k = 0; k < 6; ++k) {
      for (std::size_t j = 0; j < 6; ++j) sums[6 * i + j] += a[6 * i + k] * b[6 * k + j];
    }
  }
  return sums;
}

// The lower triangular W with W m W^T = I, for a positive definite m. So m^-1 = W^T W.
inline Mat6 whitener(const Mat6& m) {
  // Gaussian elimination, with the same row operations applied to I.
  Mat6 rest = m, w = plus_diagonal({}, 1);
#pragma GCC unroll 6
  for (std::size_t k = 0; k < 6; ++k) {
    const double inverse = 1 / std::max(rest[7 * k], 1e-14 * m[7 * k]);  // rounding may leave <= 0
#pragma GCC unroll 6
    for (std::size_t i = k + 1; i < 6; ++i) {
      const double factor = rest[6 * i + k] * inverse;
#pragma GCC unroll 6
      for (std::size_t j = k + 1; j <= i; ++j) rest[6 * i + j] -= factor * rest[6 * j + k];
#pragma GCC unroll 6
      for (std::size_t j = 0; j <= k; ++j) w[6 * i + j] -= factor * w[6 * k + j];
    }
    const double root = std::sqrt(inverse);
#pragma GCC unroll 6
    for (std::size_t j = 0; j <= k; ++j) w[6 * k + j] *= root;
  }
  return w;
}

// W^T W, for a lower triangular W.
inline Mat6 gram(const Mat6& w) {
  Mat6 sums;
#pragma GCC unroll 6
  for (std::size_t i = 0; i < 6; ++i) {
#pragma GCC unroll 6
    for (std::size_t j = 0; j <= i; ++j) {
      double sum = 0;
#pragma GCC unroll 6
      for (std::size_t k = i; k < 6; ++k) sum += w[6 * k + i] * w[6 * k + j];
      sums[6 * i + j] = sums[6 * j + i] = sum;
    }
  }
  return sums;
}

}  // namespace facsfast
