#include "bindings/conversions.hpp"

#include <algorithm>
#include <cmath>

namespace facsfast::bindings {

std::size_t place_among(std::string_view name, const char* argument,
                        std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  std::string listed;
  for (const std::string_view& known : names) {
    if (!listed.empty()) listed += &known + 1 == names.end() ? " or " : ", ";
    listed += known;
  }
  throw py::value_error(std::string(argument) + " must be " + listed + ", not '" + std::string(name) + "'");
}

Camera camera_from(py::handle camera_matrix) {
  const auto matrix = input<double>(camera_matrix, "camera_matrix", {3, 3});
  const double* k = matrix.data();
  if (k[1] != 0 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1 || !(k[0] > 0 && k[4] > 0) ||
      !std::isfinite(k[0] + k[4] + k[2] + k[5])) {
    throw py::value_error(
        "camera_matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], finite, with fx and fy "
        "positive");
  }
  return {k[0], k[4], k[2], k[5]};
}

Pose pose_from(py::handle matrix) {
  const auto cells = input<double>(matrix, "the pose's matrix", {3, 4});
  Pose pose{};
  for (std::size_t i = 0; i < 9; ++i) pose.rotation[i] = cells.data()[i + i / 3];
  for (std::size_t i = 0; i < 3; ++i) pose.translation[i] = cells.data()[4 * i + 3];
  return pose;
}

void store_pose(const Pose& pose, double* matrix) {
  for (std::size_t i = 0; i < 9; ++i) matrix[i + i / 3] = pose.rotation[i];
  for (std::size_t i = 0; i < 3; ++i) matrix[4 * i + 3] = pose.translation[i];
}

Affine affine_from(py::handle matrix, const char* name) {
  Affine map{};
  std::ranges::copy(view(input<double>(matrix, name, {2, 3})), map.begin());
  return map;
}

RbfBasis basis_named(const std::string& name) {
  if (name == "linear") return RbfBasis::linear;
  if (name == "thin_plate") return RbfBasis::thin_plate;
  if (name == "cubic") return RbfBasis::cubic;
  if (name == "exponential") return RbfBasis::exponential;
  if (name == "gaussian") return RbfBasis::gaussian;
  throw py::value_error("basis must be linear, thin_plate, cubic, exponential or gaussian, not '" +
                        name + "'");
}

}  // namespace facsfast::bindings
