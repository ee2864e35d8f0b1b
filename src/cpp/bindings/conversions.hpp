// Python's forms of the small types that several stages share.
#pragma once

#include <string>
#include <string_view>

#include "bindings/arrays.hpp"
#include "facsfast/border.hpp"
#include "facsfast/image.hpp"
#include "facsfast/pose.hpp"
#include "facsfast/rbf.hpp"

namespace facsfast::bindings {

// The place of `name` among `names`. Otherwise an error that names the argument and lists them.
std::size_t place_among(std::string_view name, const char* argument,
                        std::initializer_list<std::string_view> names);

// `names` are in the order of the enumerators.
template <class Enum>
Enum named(std::string_view name, const char* argument, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(place_among(name, argument, names));
}

inline Border border_named(std::string_view name) {
  return named<Border>(name, "mode", {"constant", "edge", "symmetric", "reflect", "wrap"});
}

Camera camera_from(py::handle camera_matrix);

// Python holds a pose as the 3 x 4 matrix [R | t].
Pose pose_from(py::handle matrix);
void store_pose(const Pose& pose, double* matrix);

Affine affine_from(py::handle matrix, const char* name);

RbfBasis basis_named(const std::string& name);

}  // namespace facsfast::bindings
