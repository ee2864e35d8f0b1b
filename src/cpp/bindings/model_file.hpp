// A model file's contents as Python holds them.
#pragma once

#include <pybind11/typing.h>

#include "bindings/arrays.hpp"
#include "facsfast/model_file.hpp"

namespace facsfast::bindings {

using ArrayDict = py::typing::Dict<py::str, py::typing::Union<py::array, py::str>>;

ArrayDict as_dict(const NamedArrays& arrays);

}  // namespace facsfast::bindings
