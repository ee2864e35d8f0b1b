// 3-vectors, row-major 3x3 matrices and rotations.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

namespace facsfast {

using Vec3 = std::array<double, 3>;
using Mat3 = std::array<double, 9>;

constexpr Mat3 identity3{1, 0, 0, 0, 1, 0, 0, 0, 1};

// Element by element, for vectors and matrices of any size.
template <std::size_t N>
std::array<double, N>& operator+=(std::array<double, N>& a, const std::array<double, N>& b) {
  for (std::size_t i = 0; i < N; ++i) a[i] += b[i];
  return a;
}

template <std::size_t N>
std::array<double, N> operator+(std::array<double, N> a, const std::array<double, N>& b) {
  return a += b;
}

template <std::size_t N>
std::array<double, N> operator-(std::array<double, N> a, const std::array<double, N>& b) {
  for (std::size_t i = 0; i < N; ++i) a[i] -= b[i];
  return a;
}

template <std::size_t N>
std::array<double, N> operator*(double factor, std::array<double, N> a) {
  for (double& element : a) element *= factor;
  return a;
}

template <std::size_t N>
double dot(const std::array<double, N>& a, const std::array<double, N>& b) {
  double sum = a[0] * b[0];
  for (std::size_t i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

// a b^T
template <std::size_t N>
std::array<double, N * N> outer(const std::array<double, N>& a, const std::array<double, N>& b) {
  std::array<double, N * N> product;
  for (std::size_t i = 0; i < N; ++i) {
    for (std::size_t j = 0; j < N; ++j) product[N * i + j] = a[i] * b[j];
  }
  return product;
}

// A square matrix times a vector.
template <std::size_t N>
std::array<double, N> operator*(const std::array<double, N * N>& m,
                                const std::array<double, N>& v) {
  std::array<double, N> product;
  for (std::size_t i = 0; i < N; ++i) {
    product[i] = m[N * i] * v[0];
    for (std::size_t j = 1; j < N; ++j) product[i] += m[N * i + j] * v[j];
  }
  return product;
}

// Point `index` of an n x 3 array.
inline Vec3 point_at(std::span<const double> points, std::size_t index) {
  return {points[3 * index], points[3 * index + 1], points[3 * index + 2]};
}

inline double norm(const Vec3& v) { return std::sqrt(dot(v, v)); }
inline Vec3 normalized(const Vec3& v) { return (1 / norm(v)) * v; }

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline Vec3 row_of(const Mat3& m, std::size_t row) { return point_at(m, row); }

inline Mat3 from_rows(const Vec3& a, const Vec3& b, const Vec3& c) {
  return {a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]};
}

inline Mat3 transposed(const Mat3& m) {
  return {m[0], m[3], m[6], m[1], m[4], m[7], m[2], m[5], m[8]};
}

inline double trace(const Mat3& m) { return m[0] + m[4] + m[8]; }

inline Mat3 operator*(const Mat3& a, const Mat3& b) {
  const Mat3 columns = transposed(b);
  return from_rows(columns * row_of(a, 0), columns * row_of(a, 1), columns * row_of(a, 2));
}

// The v for which (m - m^T) x = v cross x.
inline Vec3 skew_part(const Mat3& m) { return {m[7] - m[5], m[2] - m[6], m[3] - m[1]}; }

// The rotation of the quaternion (1, turn / 2): about `turn`, by |turn| radians if that is small.
inline Mat3 rotation_by(const Vec3& turn) {
  const auto [x, y, z] = turn;
  const double k = 2 / (4 + dot(turn, turn));
  return identity3 + k * Mat3{-y * y - z * z, x * y - 2 * z,  x * z + 2 * y,  //
                              x * y + 2 * z,  -x * x - z * z, y * z - 2 * x,  //
                              x * z - 2 * y,  y * z + 2 * x,  -x * x - y * y};
}

// The inverse of rotation_by(). It grows without bound towards half a turn.
inline Vec3 turn_of(const Mat3& rotation) {
  return (2 / (1 + trace(rotation))) * skew_part(rotation);
}

// The inverse of a symmetric matrix, if it is positive definite.
std::optional<Mat3> positive_inverse(const Mat3& symmetric);

// The eigenvectors of a symmetric matrix as the rows of a rotation, largest eigenvalue first.
Mat3 principal_axes(Mat3 symmetric);

// The rotation R that maximises trace(R^T m). For m = sum q p^T it best turns each p onto its q.
Mat3 nearest_rotation(const Mat3& m);

}  // namespace facsfast
