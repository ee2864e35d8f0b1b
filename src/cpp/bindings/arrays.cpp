#include "bindings/arrays.hpp"

#include <algorithm>
#include <string>
#include <string_view>

namespace facsfast::bindings {
namespace {

std::span<const py::ssize_t> axes_of(const py::array& array) {
  return {array.shape(), static_cast<std::size_t>(array.ndim())};
}

std::string describe(std::span<const py::ssize_t> shape) {
  std::string text;
  char letter = 'n';
  for (const py::ssize_t size : shape) {
    if (!text.empty()) text += ", ";
    text += size == any_length ? std::string(1, letter--) : std::to_string(size);
  }
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

bool overlap(const py::array& contiguous, const py::array& strided) {
  if (strided.size() == 0) return false;
  const auto* first = static_cast<const char*>(strided.data());
  const char* end = first + strided.itemsize();
  for (py::ssize_t axis = 0; axis < strided.ndim(); ++axis) {
    const py::ssize_t reach = (strided.shape(axis) - 1) * strided.strides(axis);
    (reach < 0 ? first : end) += reach;
  }
  const auto* start = static_cast<const char*>(contiguous.data());
  return start < end && first < start + contiguous.nbytes();
}

}  // namespace

py::array numeric_array(py::handle value, const char* name) {
  py::array array = py::array::ensure(value);
  if (!array || std::string_view("buif").find(array.dtype().kind()) == std::string_view::npos) {
    throw py::type_error(std::string(name) + " must be an array of real numbers");
  }
  return array;
}

bool is_aligned(const py::array& array) {
  return (static_cast<unsigned>(array.flags()) &
          unsigned{py::detail::npy_api::NPY_ARRAY_ALIGNED_}) != 0;
}

Shape shape_of(const py::array& array) { return {array.shape(), array.shape() + array.ndim()}; }

void require_shape(const py::array& array, const char* name, std::span<const py::ssize_t> shape) {
  const auto fits = [](py::ssize_t actual, py::ssize_t wanted) {
    return wanted == any_length || actual == wanted;
  };
  if (std::ranges::equal(axes_of(array), shape, fits)) return;
  throw py::value_error(std::string(name) + " must have shape " + describe(shape) + ", not " +
                        describe(axes_of(array)));
}

void require_output(py::handle out, const py::dtype& type, const Shape& shape,
                    std::initializer_list<py::handle> inputs) {
  if (!py::isinstance<py::array>(out) ||
      !py::reinterpret_borrow<py::array>(out).dtype().equal(type)) {
    throw py::type_error("out must be a NumPy array of " + std::string(py::str(type)));
  }
  const auto array = py::reinterpret_borrow<py::array>(out);
  require_shape(array, "out", shape);
  if (!array.writeable() || !is_aligned(array) ||
      (static_cast<unsigned>(array.flags()) & unsigned{py::array::c_style}) == 0) {
    throw py::value_error("out must be writable, aligned and C-contiguous");
  }
  for (const py::handle source : inputs) {
    if (overlap(array, py::reinterpret_borrow<py::array>(source))) {
      throw py::value_error("out must not share memory with an input");
    }
  }
}

}  // namespace facsfast::bindings
