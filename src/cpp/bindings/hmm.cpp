#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_hmm(py::module_&) {}

}  // namespace facsfast::bindings
