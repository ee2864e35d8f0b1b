// NumPy arguments to spans, with errors that name the argument.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <vector>

namespace facsfast::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Shape = std::vector<py::ssize_t>;

constexpr py::ssize_t any_length = -1;

// Any array-like of real numbers, as an array in its own type and strides.
py::array numeric_array(py::handle value, const char* name);

bool is_aligned(const py::array& array);

Shape shape_of(const py::array& array);

void require_shape(const py::array& array, const char* name, std::span<const py::ssize_t> shape);

// Raises unless `out` is a writable, aligned, C-contiguous array that overlaps no input.
void require_output(py::handle out, const py::dtype& type, const Shape& shape,
                    std::initializer_list<py::handle> inputs);

// `value` as aligned, C-contiguous T of any shape; copied only if it is not that already.
template <class T>
Array<T> input(py::handle value, const char* name) {
  const py::array array = numeric_array(value, name);
  return is_aligned(array) ? Array<T>(array) : Array<T>(array.attr("copy")());
}

// The same, of a given shape, in which `any_length` leaves an axis free.
template <class T>
Array<T> input(py::handle value, const char* name, std::initializer_list<py::ssize_t> shape) {
  Array<T> array = input<T>(value, name);
  require_shape(array, name, shape);
  return array;
}

// The caller's `out`, checked, or a new array if it is None.
template <class T>
Array<T> output(py::handle out, const Shape& shape, std::initializer_list<py::handle> inputs = {}) {
  if (out.is_none()) return Array<T>(shape);
  require_output(out, py::dtype::of<T>(), shape, inputs);
  return py::reinterpret_borrow<Array<T>>(out);
}

template <class T>
Array<T> copy_of(std::span<const T> values, const Shape& shape) {
  return Array<T>(shape, values.data());
}

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> mutable_view(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

inline std::size_t length(const py::array& array, py::ssize_t axis) {
  return static_cast<std::size_t>(array.shape(axis));
}

inline py::ssize_t extent(std::size_t size) { return static_cast<py::ssize_t>(size); }

template <class T>
Array<T> flat_copy(const std::vector<T>& values) {
  return copy_of<T>(values, {extent(values.size())});
}

// Runs `work`, which must touch no Python object, with the GIL released.
template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace facsfast::bindings
