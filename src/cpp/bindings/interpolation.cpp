#include "facsfast/interpolation.hpp"

#include <pybind11/stl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "bindings/conversions.hpp"
#include "runtime/checks.hpp"

namespace facsfast::bindings {
namespace {

using Size = std::pair<std::size_t, std::size_t>;
using Range = std::pair<double, double>;

// A map, the arrays that it views, and the size of the output.
struct OwnedMap {
  std::unique_ptr<const PositionMap> map;
  std::vector<py::array> arrays;
  Size size;
};

std::ptrdiff_t element_stride(const py::array& array, py::ssize_t axis) {
  return array.strides(axis) / array.itemsize();
}

OwnedMap listed(py::handle positions) {
  py::array array = numeric_array(positions, "inverse_map");
  if (!is_aligned(array) || !array.dtype().equal(py::dtype::of<double>())) {
    array = input<double>(array, "inverse_map");
  }
  require_shape(array, "inverse_map", Shape(3, any_length));
  const std::array strides{element_stride(array, 0), element_stride(array, 1), element_stride(array, 2)};
  const auto* data = static_cast<const double*>(array.data());
  return {std::make_unique<ListedPositions>(data, length(array, 0), strides), {array},
          {length(array, 1), length(array, 2)}};
}

OwnedMap homography(py::handle matrix, Size size) {
  const auto cells = input<double>(matrix, "inverse_map", {3, 3});
  return {std::make_unique<Homography>(view(cells).first<9>()), {cells}, size};
}

OwnedMap polynomial(py::handle coefficients, Size size) {
  const auto cells = input<double>(coefficients, "inverse_map", {2, any_length});
  return {std::make_unique<PolynomialMap>(view(cells)), {cells}, size};
}

OwnedMap piecewise_affine(py::handle corners, py::handle matrices, Size size) {
  const auto mesh = input<double>(corners, "corners", {any_length, 3, 2});
  const auto cells = input<double>(matrices, "matrices", {mesh.shape(0), 2, 3});
  return {std::make_unique<PiecewiseAffineMap>(view(mesh), view(cells)), {mesh, cells}, size};
}

OwnedMap thin_plate(py::handle centres, py::handle coefficients, double tolerance, Size size) {
  const auto points = input<double>(centres, "centres", {any_length, 2});
  const auto cells = input<double>(coefficients, "coefficients", {points.shape(0) + 3, 2});
  return {std::make_unique<ThinPlateMap>(view(points), view(cells), tolerance, size.first * size.second),
          {points, cells}, size};
}

// The type of the same size, which is all that copying needs.
SampleType stand_in_type(const py::array& array) {
  require(is_aligned(numeric_array(array, "image")) && array.itemsize() <= 8,
          "image must be aligned, with elements of 8 bytes at most");
  using enum SampleType;
  return array.itemsize() == 1 ? uint8 : array.itemsize() == 2 ? uint16 : array.itemsize() == 4 ? float32 : float64;
}

SampleType exact_type(const py::array& array) {
  const SampleType type = stand_in_type(array);
  require(array.dtype().kind() == (type >= SampleType::float32 ? 'f' : 'u'),
          "image must be uint8, uint16, float32 or float64");
  return type;
}

// From an array of (z, y, x, channel).
Grid grid_of(const py::array& image, SampleType type) {
  require_shape(image, "image", Shape(4, any_length));
  return {image.data(), type,
          {length(image, 2), length(image, 1), length(image, 0), length(image, 3)},
          {element_stride(image, 2), element_stride(image, 1), element_stride(image, 0), element_stride(image, 3)}};
}

py::array canvas_for(const py::array& image, const OwnedMap& map, const py::dtype& type) {
  return {type, Shape{extent(map.size.first), extent(map.size.second), image.shape(3)}};
}

std::tuple<py::array, Range, bool> interpolated(const py::array& image, const OwnedMap& map, const std::string& interpolant,
                                                const std::string& border, double fill, double gain,
                                                double margin, Range limits, bool single) {
  const Grid grid = grid_of(image, exact_type(image));
  const Interpolation how{named<Interpolant>(interpolant, "interpolant", {"linear", "catmull_rom", "spline2", "spline3", "spline4", "spline5"}),
                          border_named(border), fill, gain, margin, {limits.first, limits.second}};
  py::array out = canvas_for(image, map, single ? py::dtype::of<float>() : py::dtype::of<double>());
  const Canvas canvas{out.mutable_data(), exact_type(out), map.size.first, map.size.second};
  const Sampled sampled = without_gil([&] { return interpolate(grid, *map.map, how, canvas); });
  return {out, {sampled.range.low, sampled.range.high}, sampled.filled};
}

std::pair<py::array, bool> nearest(const py::array& image, const OwnedMap& map,
                                   const std::string& border, const py::array& fill) {
  const Grid grid = grid_of(image, stand_in_type(image));
  require(fill.size() == 1 && fill.dtype().equal(image.dtype()), "fill must be one element of the image's type");
  py::array out = canvas_for(image, map, image.dtype());
  const Canvas canvas{out.mutable_data(), grid.type, map.size.first, map.size.second};
  const Border mode = border_named(border);
  const void* element = fill.data();
  return {out, without_gil([&] { return copy_nearest(grid, *map.map, mode, element, canvas); })};
}

void prefilter(py::handle values, int degree, const std::string& border) {
  auto lines = output<double>(values, shape_of(input<double>(values, "values", {any_length, any_length, any_length})));
  const auto cells = mutable_view(lines);
  const std::size_t size = length(lines, 1), inner = length(lines, 2);
  const Border mode = border_named(border);
  without_gil([&] { spline_prefilter(cells, size, inner, degree, mode); });
}

Range range_of(const py::array& values) {
  require(values.ndim() == 1 && (values.size() < 2 || values.strides(0) == values.itemsize()),
          "values must be flat and contiguous");
  const SampleType type = exact_type(values);
  const void* data = values.data();
  const std::size_t size = length(values, 0);
  const ValueRange range = without_gil([&] { return value_range(data, type, size); });
  return {range.low, range.high};
}

}  // namespace

void bind_interpolation(py::module_& module) {
  py::class_<OwnedMap>(module, "PositionMap")
      .def_static("listed", &listed, py::arg("positions"))
      .def_static("homography", &homography, py::arg("matrix"), py::arg("size"))
      .def_static("polynomial", &polynomial, py::arg("coefficients"), py::arg("size"))
      .def_static("piecewise_affine", &piecewise_affine, py::arg("corners"), py::arg("matrices"), py::arg("size"))
      .def_static("thin_plate", &thin_plate, py::arg("centres"), py::arg("coefficients"), py::arg("tolerance"), py::arg("size"));
  module.def("interpolate", &interpolated, py::arg("image"), py::arg("map"), py::arg("interpolant"), py::arg("border"),
             py::arg("fill"), py::arg("gain"), py::arg("margin"), py::arg("limits"), py::arg("single"));
  module.def("copy_nearest", &nearest, py::arg("image"), py::arg("map"), py::arg("border"), py::arg("fill"));
  module.def("spline_prefilter", &prefilter, py::arg("values"), py::arg("degree"), py::arg("border"));
  module.def("value_range", &range_of, py::arg("values"));
}

}  // namespace facsfast::bindings
