#include "facsfast/pose.hpp"

#include <pybind11/stl.h>

#include <array>
#include <tuple>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"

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

class BoundFilter {
 public:
  BoundFilter(const Array<double>& model, const Camera& camera, ParticleFilterSettings settings)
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

std::unique_ptr<BoundFilter> make_filter(py::handle points_3d, py::handle camera_matrix,
                                         std::size_t particles, std::uint64_t seed) {
  const auto model = input<double>(points_3d, "points_3d", {any_length, 3});
  return std::make_unique<BoundFilter>(model, camera_from(camera_matrix),
                                       ParticleFilterSettings{particles, seed});
}

}  // namespace

void bind_pose(py::module_& module) {
  module.def("pose_angles", &pose_angles, py::arg("matrix"));
  module.def("orthogonal_iteration", &solve_pose, py::arg("points_3d"), py::arg("points_2d"),
             py::arg("camera_matrix"), py::arg("out"));
  py::class_<BoundFilter>(module, "ParticleFilter")
      .def(py::init(&make_filter), py::arg("points_3d"), py::arg("camera_matrix"),
           py::arg("n_particles"), py::arg("seed"))
      .def("step", &BoundFilter::step, py::arg("points_2d"), py::arg("out"))
      .def("set_points", &BoundFilter::set_points, py::arg("points_3d"))
      .def("set_camera", &BoundFilter::set_camera, py::arg("camera_matrix"))
      .def("reset", &BoundFilter::reset)
      .def("state", &BoundFilter::state);
}

}  // namespace facsfast::bindings
