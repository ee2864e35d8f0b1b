#include "pose/geometry.hpp"

#include <algorithm>

namespace facsfast {

std::optional<Mat3> positive_inverse(const Mat3& symmetric) {
  const Vec3 a = row_of(symmetric, 0), b = row_of(symmetric, 1), c = row_of(symmetric, 2);
  const Mat3 adjugate = from_rows(cross(b, c), cross(c, a), cross(a, b));
  const double determinant = dot(a, row_of(adjugate, 0));
  if (!(a[0] > 0 && adjugate[8] > 0 && determinant > 0)) return std::nullopt;
  return (1 / determinant) * adjugate;
}

// Jacobi's method: plane rotations that each clear one off-diagonal pair.
Mat3 principal_axes(Mat3 symmetric) {
  Mat3& m = symmetric;
  std::array<Vec3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const double negligible = 1e-16 * (std::abs(m[0]) + std::abs(m[4]) + std::abs(m[8]));
  for (std::size_t turn = 0, idle = 0; idle < 3 && turn < 60; ++turn) {
    const std::size_t p = turn % 3, q = (turn + 1) % 3, r = (turn + 2) % 3;
    const double off = m[3 * p + q];
    idle = std::abs(off) > negligible ? 0 : idle + 1;
    if (idle > 0) continue;
    const double ratio = (m[4 * q] - m[4 * p]) / (2 * off);
    const double tangent = 1 / (ratio + std::copysign(std::sqrt(1 + ratio * ratio), ratio));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
    const double rp = m[3 * r + p], rq = m[3 * r + q];
    m[4 * p] -= tangent * off;
    m[4 * q] += tangent * off;
    m[3 * p + q] = m[3 * q + p] = 0;
    m[3 * r + p] = m[3 * p + r] = cosine * rp - sine * rq;
    m[3 * r + q] = m[3 * q + r] = sine * rp + cosine * rq;
    const Vec3 turned = cosine * axes[p] - sine * axes[q];
    axes[q] = sine * axes[p] + cosine * axes[q];
    axes[p] = turned;
  }
  const Vec3 values{m[0], m[4], m[8]};
  const auto first = static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
  const std::size_t next = (first + 1) % 3, last = (first + 2) % 3;
  const std::size_t second = values[next] >= values[last] ? next : last;
  return from_rows(axes[first], axes[second], cross(axes[first], axes[second]));
}

// U V^T of the singular value decomposition. The third pair of vectors comes from cross products,
// which rules out a reflection and allows for planar points.
Mat3 nearest_rotation(const Mat3& m) {
  const double size = std::sqrt(dot(m, m));
  if (!std::isnormal(size)) return identity3;
  const Mat3 unit = (1 / size) * m;
  const Mat3 right = principal_axes(transposed(unit) * unit);
  const Vec3 first = normalized(unit * row_of(right, 0));
  Vec3 third = cross(first, unit * row_of(right, 1));
  if (norm(third) < 1e-12) {  // rank 1: any perpendicular will do
    third = cross(first, std::abs(first[0]) < 0.5 ? Vec3{1, 0, 0} : Vec3{0, 1, 0});
  }
  const Vec3 second = normalized(cross(third, first));
  return transposed(from_rows(first, second, cross(first, second))) * right;
}

}  // namespace facsfast
