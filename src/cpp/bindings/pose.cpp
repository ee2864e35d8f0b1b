#include "facsfast/pose.hpp"

#include <pybind11/stl.h>

#include <array>
#include <mutex>
#include <tuple>

#include "bindings/arrays.hpp"

namespace facsfast::bindings {
namespace {

Camera camera_from(py::handle camera_matrix) {
  const auto matrix = input<double>(camera_matrix, "camera_matrix", {3, 3});
  const double* k = matrix.data();
  if (k[1] != 0 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1) {
    throw py::value_error("camera_matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]");
  }
  return {k[0], k[4], k[2], k[5]};
}

// Python holds a pose as the 3 x 4 matrix [R | t].
void store(const Pose& pose, Array<double>& matrix) {
  double* cells = matrix.mutable_data();
  for (std::size_t i = 0; i < 9; ++i) cells[i + i / 3] = pose.rotation[i];
  for (std::size_t i = 0; i < 3; ++i) cells[4 * i + 3] = pose.translation[i];
}

std::tuple<double, double, double> pose_angles(py::handle matrix) {
  const auto cells = input<double>(matrix, "matrix", {3, 4});
  Pose pose{};
  for (std::size_t i = 0; i < 9; ++i) pose.rotation[i] = cells.data()[i + i / 3];
  return {pose.pitch(), pose.yaw(), pose.roll()};
}

Array<double> solve_pose(py::handle points_3d, py::handle points_2d, py::handle camera_matrix,
                         py::handle out) {
  const auto model = input<double>(points_3d, "points_3d", {any_length, 3});
  const auto image = input<double>(points_2d, "points_2d", {model.shape(0), 2});
  const Camera camera = camera_from(camera_matrix);
  auto matrix = output<double>(out, {3, 4}, {model, image});
  store(without_gil([&] { return orthogonal_iteration(view(model), view(image), camera); }),
        matrix);
  return matrix;
}

class LockedFilter {
 public:
  LockedFilter(const Array<double>& model, const Camera& camera, ParticleFilterSettings settings)
      : count_(model.shape(0)), filter_(view(model), camera, settings) {}

  template <class Work>
  auto locked(const Work& work) {
    return without_gil([&] {
      const std::lock_guard lock(mutex_);
      return work(filter_);
    });
  }

  Array<double> step(py::handle points_2d, py::handle out) {
    static const Shape shape{3, 4};
    const auto image = input<double>(points_2d, "points_2d", {count_, 2});
    auto matrix = output<double>(out, shape, {image});
    const auto pose = locked([&](ParticleFilter& filter) { return filter.step(view(image)); });
    if (!pose) {
      throw py::value_error(
          "the filter cannot start: points_2d must have at least 4 points that are not NaN, and "
          "neither they nor their points_3d may be collapsed or collinear");
    }
    store(*pose, matrix);
    return matrix;
  }

  void set_points(py::handle points_3d) {
    const auto model = input<double>(points_3d, "points_3d", {count_, 3});
    locked([&](ParticleFilter& filter) { filter.set_points(view(model)); });
  }

  void set_camera(py::handle camera_matrix) {
    const Camera camera = camera_from(camera_matrix);
    locked([&](ParticleFilter& filter) { filter.set_camera(camera); });
  }

  void reset() {
    locked([](ParticleFilter& filter) { filter.reset(); });
  }

  const char* state() {
    constexpr std::array names{"waiting", "started", "tracking", "coasting"};
    const TrackingState now = locked([](ParticleFilter& filter) { return filter.state(); });
    return names.at(static_cast<std::size_t>(now));
  }

 private:
  py::ssize_t count_;
  ParticleFilter filter_;
  std::mutex mutex_;
};

std::unique_ptr<LockedFilter> make_filter(py::handle points_3d, py::handle camera_matrix,
                                          std::size_t particles, std::uint64_t seed) {
  const auto model = input<double>(points_3d, "points_3d", {any_length, 3});
  return std::make_unique<LockedFilter>(model, camera_from(camera_matrix),
                                        ParticleFilterSettings{particles, seed});
}

}  // namespace

void bind_pose(py::module_& module) {
  module.def("pose_angles", &pose_angles, py::arg("matrix"));
  module.def("orthogonal_iteration", &solve_pose, py::arg("points_3d"), py::arg("points_2d"),
             py::arg("camera_matrix"), py::arg("out"));
  py::class_<LockedFilter>(module, "ParticleFilter")
      .def(py::init(&make_filter), py::arg("points_3d"), py::arg("camera_matrix"),
           py::arg("n_particles"), py::arg("seed"))
      .def("step", &LockedFilter::step, py::arg("points_2d"), py::arg("out"))
      .def("set_points", &LockedFilter::set_points, py::arg("points_3d"))
      .def("set_camera", &LockedFilter::set_camera, py::arg("camera_matrix"))
      .def("reset", &LockedFilter::reset)
      .def("state", &LockedFilter::state);
}

}  // namespace facsfast::bindings
