#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_svm(py::module_&) {}

}  // namespace facsfast::bindings
