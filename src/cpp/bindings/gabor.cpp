#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_gabor(py::module_&) {}

}  // namespace facsfast::bindings
