#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_pipeline(py::module_&) {}

}  // namespace facsfast::bindings
