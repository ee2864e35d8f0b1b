#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_warp(py::module_&) {}

}  // namespace facsfast::bindings
