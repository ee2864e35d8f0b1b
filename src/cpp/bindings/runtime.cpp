#include "facsfast/runtime.hpp"

#include <pybind11/stl.h>

#include "bindings/arrays.hpp"

namespace facsfast::bindings {

void bind_runtime(py::module_& module) {
  module.def("instruction_set", [] { return name_of(instruction_set()); });
  module.def("supported_instruction_sets", [] {
    std::vector<std::string_view> names;
    for (const InstructionSet set : supported_instruction_sets()) names.push_back(name_of(set));
    return names;
  });
  module.def("set_instruction_set", &set_instruction_set, py::arg("name"));
  module.def("num_threads", &num_threads);
  module.def("set_num_threads", &set_num_threads, py::arg("count"));
}

}  // namespace facsfast::bindings
