#include "facsfast/pose.hpp"

#include <pybind11/stl.h>

#include <array>
#include <tuple>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "facsfast/image_filter.hpp"

namespace facsfast::bindings {
namespace {

std::tuple<double, double, double> pose_angles(py::handle matrix) {
  const Pose pose = pose_from(matrix);
  return {pose.pitch(), pose.yaw(), pose.roll()};
}

Array<double> solve_pose(py::handle points_3d, py::handle points_2d, py::handle camera_matrix,
                         py::handle out) {
  const auto model = input<double>(points_3d, "points_3d", {any_length, 3});
  const auto image = input<double>(points_2d, "points_2d", {model.shape(0), 2});
  const Camera camera = camera_from(camera_matrix);
  auto matrix = output<double>(out, {3, 4}, {model, image});
  store_pose(without_gil([&] { return orthogonal_iteration(view(model), view(image), camera); }),
             matrix.mutable_data());
  return matrix;
}

class BoundPoseFilter {
 public:
  BoundPoseFilter(const Array<double>& model, const Camera& camera, ParticleFilterSettings settings)
      : count_(model.shape(0)), filter_(view(model), camera, settings) {}

  Array<double> step(py::handle points_2d, py::handle out) {
    static const Shape shape{3, 4};
    const auto image = input<double>(points_2d, "points_2d", {count_, 2});
    auto matrix = output<double>(out, shape, {image});
    const auto pose = filter_.run([&](ParticleFilter& filter) { return filter.step(view(image)); });
    if (!pose) {
      throw py::value_error(
          "the filter cannot start: points_2d must have at least 4 points that are not NaN, and "
          "neither they nor their points_3d may be collapsed or collinear");
    }
    store_pose(*pose, matrix.mutable_data());
    return matrix;
  }

  void set_points(py::handle points_3d) {
    const auto model = input<double>(points_3d, "points_3d", {count_, 3});
    filter_.run([&](ParticleFilter& filter) { filter.set_points(view(model)); });
  }

  void set_camera(py::handle camera_matrix) {
    const Camera camera = camera_from(camera_matrix);
    filter_.run([&](ParticleFilter& filter) { filter.set_camera(camera); });
  }

  void reset() {
    filter_.run([](ParticleFilter& filter) { filter.reset(); });
  }

  const char* state() {
    constexpr std::array names{"waiting", "started", "tracking", "coasting"};
    const TrackingState now = filter_.run([](ParticleFilter& filter) { return filter.state(); });
    return names.at(static_cast<std::size_t>(now));
  }

 private:
  py::ssize_t count_;
  Guarded<ParticleFilter> filter_;
};

std::unique_ptr<BoundPoseFilter> make_filter(py::handle points_3d, py::handle camera_matrix,
                                             std::size_t particles, std::uint64_t seed) {
  const auto model = input<double>(points_3d, "points_3d", {any_length, 3});
  return std::make_unique<BoundPoseFilter>(model, camera_from(camera_matrix),
                                           ParticleFilterSettings{particles, seed});
}

using ImageFilter = Guarded<ImageParticleFilter>;

std::unique_ptr<ImageFilter> make_image_filter(py::handle points_3d, py::handle camera_matrix,
                                               std::size_t particles, std::uint64_t seed,
                                               double diffusion) {
  return std::make_unique<ImageFilter>(view(input<double>(points_3d, "points_3d", {any_length, 3})),
                                       camera_from(camera_matrix),
                                       ImageFilterSettings{particles, seed, diffusion});
}

void start_image_filter(ImageFilter& self, py::handle pose, double spread) {
  const Pose guess = pose_from(pose);
  self.run([&](ImageParticleFilter& filter) { filter.start(guess, spread); });
}

template <class... Evidence>
Array<double> step_image_filter(ImageFilter& self, const Evidence&... evidence) {
  const auto pose = self.run([&](ImageParticleFilter& filter) { return filter.step(evidence...); });
  if (!pose) {
    throw py::value_error(
        "the filter cannot start: it needs a guess, or 4 points_2d or peaks of maps, not "
        "collinear");
  }
  Array<double> matrix(Shape{3, 4});
  store_pose(*pose, matrix.mutable_data());
  return matrix;
}

Array<double> step_maps(ImageFilter& self, py::handle maps, py::handle places) {
  const auto values =
      input<float>(maps, "maps", {extent(self.settled().size()), any_length, any_length});
  const auto matrices = input<double>(places, "places", {values.shape(0), 2, 3});
  std::vector<Affine> affines(length(values, 0));
  for (std::size_t i = 0; i < view(matrices).size(); ++i) affines[i / 6][i % 6] = view(matrices)[i];
  return step_image_filter(
      self, ResponseMaps{view(values), length(values, 1), length(values, 2), affines});
}

Array<double> step_points(ImageFilter& self, py::handle points_2d, py::handle covariances) {
  const auto points = input<double>(points_2d, "points_2d", {extent(self.settled().size()), 2});
  const auto spreads = input<double>(covariances, "covariances", {points.shape(0), 2, 2});
  return step_image_filter(self, view(points), view(spreads));
}

}  // namespace

void bind_pose(py::module_& module) {
  module.def("pose_angles", &pose_angles, py::arg("matrix"));
  module.def("orthogonal_iteration", &solve_pose, py::arg("points_3d"), py::arg("points_2d"),
             py::arg("camera_matrix"), py::arg("out"));
  py::class_<BoundPoseFilter>(module, "ParticleFilter")
      .def(py::init(&make_filter), py::arg("points_3d"), py::arg("camera_matrix"),
           py::arg("n_particles"), py::arg("seed"))
      .def("step", &BoundPoseFilter::step, py::arg("points_2d"), py::arg("out"))
      .def("set_points", &BoundPoseFilter::set_points, py::arg("points_3d"))
      .def("set_camera", &BoundPoseFilter::set_camera, py::arg("camera_matrix"))
      .def("reset", &BoundPoseFilter::reset)
      .def("state", &BoundPoseFilter::state);
  py::class_<ImageFilter>(module, "ImageParticleFilter")
      .def(py::init(&make_image_filter), py::arg("points_3d"), py::arg("camera_matrix"),
           py::arg("n_particles"), py::arg("seed"), py::arg("diffusion"))
      .def_property_readonly("size", [](const ImageFilter& self) { return self.settled().size(); })
      .def("start", &start_image_filter, py::arg("pose"), py::arg("spread"))
      .def("step_maps", &step_maps, py::arg("maps"), py::arg("places"))
      .def("step_points", &step_points, py::arg("points_2d"), py::arg("covariances"));
}

}  // namespace facsfast::bindings
