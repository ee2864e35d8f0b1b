#include "bindings/image_input.hpp"

#include <cstdint>
#include <string>

namespace facsfast::bindings {

Image image_input(py::handle value, const char* name) {
  py::array array = numeric_array(value, name);
  const py::ssize_t channels = array.ndim() == 3 ? array.shape(2) : 1;
  if ((array.ndim() != 2 && array.ndim() != 3) || channels == 0 || channels == 2 || channels > 4) {
    throw py::value_error(std::string(name) +
                          " must have shape (rows, columns) or (rows, columns, 1, 3 or 4), not " +
                          std::string(py::str(array.attr("shape"))));
  }
  const bool bytes = array.dtype().equal(py::dtype::of<std::uint8_t>());
  if (!bytes && !(is_aligned(array) && array.dtype().equal(py::dtype::of<float>()))) {
    array = input<float>(array, name);
  }
  const auto stride = [&](py::ssize_t axis) { return array.strides(axis) / array.itemsize(); };
  const ImageView view{array.data(),
                       bytes ? PixelType::uint8 : PixelType::float32,
                       length(array, 0),
                       length(array, 1),
                       channels == 1 ? 1U : 3U,
                       stride(0),
                       stride(1),
                       channels == 1 ? 1 : stride(2)};
  return {array, view};
}

}  // namespace facsfast::bindings
