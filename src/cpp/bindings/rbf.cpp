#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_rbf(py::module_&) {}

}  // namespace facsfast::bindings
