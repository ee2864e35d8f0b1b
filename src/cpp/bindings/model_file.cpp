#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_model_file(py::module_&) {}

}  // namespace facsfast::bindings
