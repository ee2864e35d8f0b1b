#include "facsfast/tracking.hpp"

#include <pybind11/stl.h>

#include <memory>
#include <optional>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "bindings/image_input.hpp"

namespace facsfast::bindings {
namespace {

using BoundFlow = Guarded<LandmarkFlow>;
using Indices = std::vector<std::int32_t>;

std::unique_ptr<BoundFlow> make_flow(std::size_t landmarks, const Indices& rigid,
                                     const Indices& flexible, const Indices& watched) {
  return std::make_unique<BoundFlow>(landmarks, FlowAnchors{rigid, flexible, watched});
}

void start(BoundFlow& self, py::handle image, py::handle points, py::handle face_view) {
  const Image source = image_input(image, "image");
  const auto mesh = input<double>(points, "points", {extent(self.settled().size()), 3});
  const Affine map = affine_from(face_view, "view");
  self.run([&](LandmarkFlow& flow) { flow.start(source.view, view(mesh), map); });
}

std::optional<Array<double>> follow(BoundFlow& self, py::handle image) {
  const Image source = image_input(image, "image");
  Array<double> points(Shape{extent(self.settled().size()), 2});
  const auto target = mutable_view(points);
  const bool followed =
      self.run([&](LandmarkFlow& flow) { return flow.follow(source.view, target); });
  return followed ? std::optional(points) : std::nullopt;
}

}  // namespace

void bind_tracking(py::module_& module) {
  py::class_<BoundFlow>(module, "LandmarkFlow")
      .def(py::init(&make_flow), py::arg("landmarks"), py::arg("rigid"), py::arg("flexible"),
           py::arg("watched"))
      .def_property_readonly("side", [](const BoundFlow&) { return LandmarkFlow::side; })
      .def("start", &start, py::arg("image"), py::arg("points"), py::arg("view"))
      .def("follow", &follow, py::arg("image"));
}

}  // namespace facsfast::bindings
