#include "bindings/model_file.hpp"

#include <pybind11/stl/filesystem.h>

#include <exception>
#include <string>
#include <utility>

namespace facsfast::bindings {
namespace {

template <class T>
py::object array_named(const NamedArrays& arrays, std::string_view name) {
  const auto shape = arrays.shape(name);
  return copy_of(arrays.get<T>(name), Shape(shape.begin(), shape.end()));
}

py::object value_named(const NamedArrays& arrays, std::string_view name) {
  switch (arrays.type(name)) {
    case NamedArrays::Type::float32:
      return array_named<float>(arrays, name);
    case NamedArrays::Type::float64:
      return array_named<double>(arrays, name);
    case NamedArrays::Type::int32:
      return array_named<std::int32_t>(arrays, name);
    default:
      return py::str(arrays.text(name));
  }
}

// Paths need not be UTF-8, so messages that hold one are decoded as paths are.
ArrayDict read_arrays(const py::bytes& encoded_path) {
  const std::filesystem::path path = std::string(encoded_path);
  NamedArrays arrays;
  try {
    arrays = without_gil([&] { return NamedArrays::read(path); });
  } catch (const std::invalid_argument& error) {
    py::set_error(PyExc_ValueError,
                  py::reinterpret_steal<py::object>(PyUnicode_DecodeFSDefault(error.what())));
    throw py::error_already_set();
  }
  return as_dict(arrays);
}

template <class T>
void set_array(NamedArrays& arrays, const std::string& name, const py::array& value) {
  const auto array = input<T>(value, name.c_str());
  arrays.set(name, view(array), {array.shape(), array.shape() + array.ndim()});
}

void set_value(NamedArrays& arrays, const std::string& name, py::handle value) {
  if (py::isinstance<py::str>(value)) return arrays.set(name, std::string(py::str(value)));
  const std::string label = "array '" + name + "'";
  const py::array array = numeric_array(value, label.c_str());
  if (static_cast<std::size_t>(array.size()) > NamedArrays::most_bytes / sizeof(float)) {
    throw py::value_error(label + " is too large: a model file holds 1 GiB");
  }
  if (array.dtype().kind() != 'f') {
    if (array.size() > 0 &&
        (array.attr("min")() < py::int_(INT32_MIN) || array.attr("max")() > py::int_(INT32_MAX))) {
      throw py::value_error(label + " has integers that do not fit in int32");
    }
    return set_array<std::int32_t>(arrays, name, array);
  }
  if (array.itemsize() <= 4) return set_array<float>(arrays, name, array);
  set_array<double>(arrays, name, array);
}

py::bytes serialize_arrays(const py::typing::Dict<py::str, py::object>& mapping) {
  NamedArrays arrays;
  for (const auto& [name, value] : mapping) {
    if (!py::isinstance<py::str>(name)) throw py::type_error("an array's name must be a str");
    set_value(arrays, py::str(name), value);
  }
  const auto bytes = without_gil([&] { return arrays.serialize(); });
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// OSError picks its subclass, such as FileNotFoundError, from the code.
void translate_filesystem_error(std::exception_ptr failure) {
  try {
    if (failure) std::rethrow_exception(std::move(failure));
  } catch (const std::filesystem::filesystem_error& error) {
    py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), error.code().message(),
                                                py::str(py::cast(error.path1()))));
  }
}

}  // namespace

ArrayDict as_dict(const NamedArrays& arrays) {
  py::dict result;
  for (const std::string_view name : arrays.names()) {
    result[py::str(name)] = value_named(arrays, name);
  }
  return result;
}

void bind_model_file(py::module_& module) {
  py::register_local_exception_translator(translate_filesystem_error);
  module.def("read_arrays", &read_arrays, py::arg("encoded_path"));
  module.def("serialize_arrays", &serialize_arrays, py::arg("mapping"));
}

}  // namespace facsfast::bindings
