// NumPy pictures as views, without a copy where they are uint8 or float32.
#pragma once

#include "bindings/arrays.hpp"
#include "facsfast/image.hpp"

namespace facsfast::bindings {

struct Image {
  py::array owner;
  ImageView view;
};

// (rows, columns), or (rows, columns, 1, 3 or 4) in RGB(A) order.
Image image_input(py::handle value, const char* name);

}  // namespace facsfast::bindings
