#include "facsfast/gabor_filter.hpp"

#include <pybind11/stl.h>

#include <cstdint>
#include <string>
#include <tuple>

#include "bindings/conversions.hpp"

namespace facsfast::bindings {
namespace {

template <class T>
bool holds(const py::array& array) {
  return py::isinstance<py::array_t<T>>(array);
}

// The pixels where they lie, in any strides; other types are converted to double.
struct Pixels {
  Pixels(py::handle value, const std::string& border, double fill)
      : array(numeric_array(value, "image")) {
    using Type = GaborImage::Type;
    require_shape(array, "image", Shape{any_length, any_length});
    if (!is_aligned(array)) array = array.attr("copy")();
    const Type type = holds<float>(array)           ? Type::float32
                      : holds<std::uint8_t>(array)  ? Type::uint8
                      : holds<std::uint16_t>(array) ? Type::uint16
                                                    : Type::float64;
    if (type == Type::float64 && !holds<double>(array)) array = input<double>(array, "image");
    image = {.pixels = array.data(),
             .type = type,
             .rows = length(array, 0),
             .columns = length(array, 1),
             .row_step = array.strides(0) / array.itemsize(),
             .column_step = array.strides(1) / array.itemsize(),
             .border = border_named(border),
             .fill = fill};
  }

  py::array array;
  GaborImage image{};
};

using Parts = std::tuple<py::array, py::array, bool>;

template <class T>
Parts response_in(const Pixels& pixels, const GaborFilter& filter, ResponseMethod method) {
  Array<T> real(shape_of(pixels.array)), imaginary(shape_of(pixels.array));
  const auto first = mutable_view(real), second = mutable_view(imaginary);
  const bool finite =
      without_gil([&] { return gabor_response(pixels.image, filter, first, second, method); });
  return {real, imaginary, finite};
}

Parts response(py::handle image, const std::string& border, double fill, double radians_per_pixel,
               double angle, double phase, double gain, double variance_along,
               double variance_across, std::size_t row_radius, std::size_t column_radius,
               const std::string& method) {
  const Pixels pixels(image, border, fill);
  const GaborFilter filter{radians_per_pixel, angle,           phase,      gain,
                           variance_along,    variance_across, row_radius, column_radius};
  const auto chosen = named<ResponseMethod>(method, "method", {"auto", "direct", "fft"});
  return holds<float>(pixels.array) ? response_in<float>(pixels, filter, chosen)
                                    : response_in<double>(pixels, filter, chosen);
}

template <class T>
void spread_in(const Pixels& pixels, py::handle weights, py::handle out) {
  const auto values = input<T>(weights, "weights", {any_length, any_length});
  auto part = output<T>(out, shape_of(pixels.array), {pixels.array, values});
  const auto source = view(values);
  const auto target = mutable_view(part);
  const std::size_t columns = length(values, 1);
  without_gil([&] { spread_non_finite(pixels.image, source, columns, target); });
}

void spread(py::handle image, const std::string& border, double fill, py::handle weights,
            const py::array& out) {
  const Pixels pixels(image, border, fill);
  (holds<float>(pixels.array) ? spread_in<float> : spread_in<double>)(pixels, weights, out);
}

}  // namespace

void bind_gabor_filter(py::module_& module) {
  module.def("gabor_response", &response, py::arg("image"), py::arg("border"), py::arg("fill"),
             py::arg("radians_per_pixel"), py::arg("angle"), py::arg("phase"), py::arg("gain"),
             py::arg("variance_along"), py::arg("variance_across"), py::arg("row_radius"),
             py::arg("column_radius"), py::arg("method") = "auto");
  module.def("spread_non_finite", &spread, py::arg("image"), py::arg("border"), py::arg("fill"),
             py::arg("weights"), py::arg("out"));
}

}  // namespace facsfast::bindings
