#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_pose(py::module_&) {}

}  // namespace facsfast::bindings
