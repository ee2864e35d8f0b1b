// Python's forms of the small types that several stages share.
#pragma once

#include <string>

#include "bindings/arrays.hpp"
#include "facsfast/image.hpp"
#include "facsfast/pose.hpp"
#include "facsfast/rbf.hpp"

namespace facsfast::bindings {

Camera camera_from(py::handle camera_matrix);

// Python holds a pose as the 3 x 4 matrix [R | t].
Pose pose_from(py::handle matrix);
void store_pose(const Pose& pose, double* matrix);

Affine affine_from(py::handle matrix, const char* name);

RbfBasis basis_named(const std::string& name);

}  // namespace facsfast::bindings
