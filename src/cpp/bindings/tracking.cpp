#include "facsfast/tracking.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>

#include "bindings/frame_input.hpp"
#include "bindings/guarded.hpp"

namespace facsfast::bindings {
namespace {

using Indices = std::vector<std::int32_t>;

std::unique_ptr<MorphableShape> make_shape(py::handle points, py::handle modes) {
  const auto own = input<double>(points, "points", {any_length, 3});
  return std::make_unique<MorphableShape>(
      view(own), view(input<float>(modes, "modes", {any_length, own.shape(0), 3})));
}

struct BoundFlow {
  BoundFlow(const MorphableShape& own, const Indices& rigid, const Indices& flexible,
            const Indices& watched)
      : shape(&own), core(own, FlowAnchors{rigid, flexible, watched}) {}

  // The landmarks after work(flow).
  template <class Work>
  Array<double> run(const Work& work) {
    Array<double> landmarks(Shape{extent(shape->size()), 2});
    double* const target = landmarks.mutable_data();
    core.run([&](FlexibleFlow& flow) {
      work(flow);
      std::ranges::copy(flow.landmarks(), target);
    });
    return landmarks;
  }

  const MorphableShape* shape;
  Guarded<FlexibleFlow> core;
};

Array<double> take_keyframe(BoundFlow& self, py::handle image, py::handle points, bool gradually) {
  const Image source = image_input(image, "image");
  const auto given = input<double>(points, "points", {extent(self.shape->size()), any_length});
  if (given.shape(1) != 2) require_shape(given, "points", Shape{given.shape(0), 3});
  return self.run([&](FlexibleFlow& flow) {
    (flow.*(gradually ? &FlexibleFlow::correct : &FlexibleFlow::start))(source.view, view(given));
  });
}

std::tuple<Array<double>, double> follow(BoundFlow& self, py::handle image) {
  const Image source = image_input(image, "image");
  double confidence = 0;
  auto landmarks = self.run([&](FlexibleFlow& flow) { confidence = flow.follow(source.view); });
  return {landmarks, confidence};
}

std::tuple<Array<double>, double, Array<double>, Array<float>> pose_of(BoundFlow& self) {
  const ShapePose pose = self.core.run([](FlexibleFlow& flow) { return flow.pose(); });
  return {copy_of<double>(pose.rotation, {3, 3}), pose.scale, copy_of<double>(pose.shift, {2}),
          copy_of<float>(pose.weights, {extent(self.shape->modes())})};
}

std::optional<Array<double>> track(Guarded<BoxTracker>& self, py::handle image, py::handle box) {
  const Image source = image_input(image, "image");
  std::optional<FaceBox> first;
  if (!box.is_none()) {
    const auto sides = input<double>(box, "box", {4});
    first = FaceBox{sides.at(0), sides.at(1), sides.at(2), sides.at(3)};
  }
  const std::vector points = self.run([&](BoxTracker& tracker) {
    const std::span found =
        first ? tracker.start(source.view, *first) : tracker.follow(source.view);
    return std::vector(found.begin(), found.end());
  });
  if (points.empty()) return {};
  return copy_of<double>(points, {extent(points.size() / 2), 2});
}

}  // namespace

void bind_tracking(py::module_& module) {
  py::class_<MorphableShape>(module, "MorphableShape")
      .def(py::init(&make_shape), py::arg("points"), py::arg("modes"));
  py::class_<BoundFlow>(module, "FlexibleFlow")
      .def(py::init<const MorphableShape&, const Indices&, const Indices&, const Indices&>(),
           py::keep_alive<1, 2>(), py::arg("shape"), py::arg("rigid"), py::arg("flexible"),
           py::arg("watched"))
      .def("take_keyframe", &take_keyframe, py::arg("image"), py::arg("points"),
           py::arg("gradually"))
      .def("follow", &follow, py::arg("image"))
      .def("pose", &pose_of);
  py::class_<TrackerModel>(module, "TrackerModel")
      .def(py::init(&from_file_bytes<TrackerModel>), py::arg("file"));
  py::class_<Guarded<BoxTracker>>(module, "BoxTracker")
      .def(py::init<const TrackerModel&, std::size_t>(), py::keep_alive<1, 2>(), py::arg("model"),
           py::arg("landmarks"))
      .def("track", &track, py::arg("image"), py::arg("box"));
}

}  // namespace facsfast::bindings
