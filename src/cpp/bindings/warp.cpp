#include "facsfast/warp.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "bindings/image_input.hpp"

namespace facsfast::bindings {
namespace {

using CropFields = std::tuple<py::ssize_t, py::ssize_t, double, double>;

Crop crop_from(const CropFields& fields) {
  const auto [rows, columns, eye_distance, eye_height] = fields;
  const Crop crop{static_cast<std::size_t>(rows), static_cast<std::size_t>(columns), eye_distance,
                  eye_height};
  return checked(crop);
}

Shape picture_shape(const Crop& crop) { return {extent(crop.rows), extent(crop.columns)}; }

Head make_head(py::handle points, py::handle rigid, double eye_distance) {
  return {view(input<double>(points, "points", {any_length, 3})),
          view(input<std::int32_t>(rigid, "rigid", {any_length})), eye_distance};
}

Array<double> fitted_head(const Head& head, py::handle views, py::handle camera_matrix,
                          const std::string& basis, double scale, py::handle out) {
  const auto points = input<double>(views, "views", {any_length, extent(head.rigid().size()), 2});
  const Camera camera = camera_from(camera_matrix);
  const RbfSettings settings{basis_named(basis), scale, 0};
  auto result = output<double>(out, {extent(head.size()), 3}, {points});
  const auto target = mutable_view(result);
  without_gil([&] { fit_head(head, view(points), camera, settings, target); });
  return result;
}

// A plan and its scratch memory.
struct BoundWarp {
  BoundWarp(const Head& head, const Crop& crop) : plan(head, crop), warper(plan) {}
  FrontalWarp plan;
  Guarded<Warper> warper;
};

std::pair<Array<float>, Array<bool>> warp(BoundWarp& self, py::handle image, py::handle pose_matrix,
                                          py::handle camera_matrix, py::handle shape,
                                          py::handle points_2d, py::handle out) {
  const Head& head = self.plan.head();
  const Image source = image_input(image, "image");
  const Pose pose = pose_from(pose_matrix);
  const Camera camera = camera_from(camera_matrix);
  std::vector<double> rigid(head.rigid_points().begin(), head.rigid_points().end());
  if (!shape.is_none()) {
    rigid = head.rigid_among(view(input<double>(shape, "shape", {extent(head.size()), 3})));
  }
  const auto seen = points_2d.is_none()
                        ? Array<double>(0)
                        : input<double>(points_2d, "points_2d", {extent(head.rigid().size()), 2});
  auto face = output<float>(out, picture_shape(self.plan.crop()), {source.owner});
  Array<bool> hidden(picture_shape(self.plan.crop()));
  const auto pixels = mutable_view(face);
  const std::span mask(reinterpret_cast<std::uint8_t*>(hidden.mutable_data()), pixels.size());
  self.warper.run([&](Warper& warper) {
    if (!warper.place(pose, camera, rigid, view(seen))) {
      throw std::invalid_argument(
          "pose and points_2d must be finite, and put the head in front of the camera");
    }
    warper.sample(source.view, pixels);
    warper.mark_hidden(source.view, mask);
  });
  return {face, hidden};
}

Array<float> align(py::handle image, py::handle points, const CropFields& fields,
                   double eyes_to_mouth, py::handle out) {
  const Image source = image_input(image, "image");
  const auto marks = input<double>(points, "(right_eye, left_eye, mouth)", {3, 2});
  const Crop crop = crop_from(fields);
  auto face = output<float>(out, picture_shape(crop), {source.owner});
  const auto pixels = mutable_view(face);
  without_gil([&] { align_2d(source.view, view(marks).first<6>(), crop, eyes_to_mouth, pixels); });
  return face;
}

}  // namespace

void bind_warp(py::module_& module) {
  py::class_<Head>(module, "Head")
      .def(py::init(&make_head), py::arg("points"), py::arg("rigid"), py::arg("eye_distance"));
  module.def("fit_head", &fitted_head, py::arg("head"), py::arg("views"), py::arg("camera_matrix"),
             py::arg("basis"), py::arg("scale"), py::arg("out"));
  py::class_<BoundWarp>(module, "FrontalWarp")
      .def(py::init([](const Head& head, const CropFields& crop) {
             return without_gil([&] { return std::make_unique<BoundWarp>(head, crop_from(crop)); });
           }),
           py::arg("head"), py::arg("crop"))
      .def("warp", &warp, py::arg("image"), py::arg("pose"), py::arg("camera_matrix"),
           py::arg("shape"), py::arg("points_2d"), py::arg("out"));
  module.def("align_2d", &align, py::arg("image"), py::arg("points"), py::arg("crop"),
             py::arg("eyes_to_mouth"), py::arg("out"));
}

}  // namespace facsfast::bindings
