#include "facsfast/detectors.hpp"

#include "bindings/frame_input.hpp"
#include "bindings/model_file.hpp"

namespace facsfast::bindings {
namespace {

template <class Train>
ArrayDict trained(py::handle pictures, py::handle marks, const Train& train) {
  const auto pixels = input<float>(pictures, "pictures", {any_length, any_length, any_length});
  const auto places = input<double>(marks, "marks", {pixels.shape(0), any_length, 2});
  const MarkedPictures marked{view(pixels), length(pixels, 1), length(pixels, 2), view(places),
                              length(places, 1)};
  return as_dict(without_gil([&] { return train(marked); }));
}

ArrayDict train_jets(py::handle pictures, py::handle marks, py::handle wavelengths) {
  const auto lengths = input<double>(wavelengths, "wavelengths", {any_length});
  return trained(pictures, marks, [&](const MarkedPictures& marked) {
    return JetDetector::train(marked, view(lengths));
  });
}

ArrayDict train_snow(py::handle pictures, py::handle marks, std::uint64_t seed) {
  return trained(pictures, marks,
                 [&](const MarkedPictures& marked) { return SnowDetector::train(marked, seed); });
}

template <class Detector>
Array<float> respond(const Detector& detector, py::handle picture) {
  const auto pixels = input<float>(picture, "picture", {any_length, any_length});
  Array<float> maps(Shape{extent(detector.features()), pixels.shape(0), pixels.shape(1)});
  const auto target = mutable_view(maps);
  without_gil([&] { detector.respond(view(pixels), length(pixels, 1), target); });
  return maps;
}

template <class Detector>
void bind_detector(py::module_& module, const char* name) {
  py::class_<Detector>(module, name)
      .def(py::init(&from_file_bytes<Detector>), py::arg("file"))
      .def("respond", &respond<Detector>, py::arg("picture"));
}

}  // namespace

void bind_detectors(py::module_& module) {
  module.attr("DETECTOR_EYE_DISTANCE") = detector_eye_distance;
  bind_detector<JetDetector>(module, "JetDetector");
  bind_detector<SnowDetector>(module, "SnowDetector");
  module.def("train_jets", &train_jets, py::arg("pictures"), py::arg("marks"),
             py::arg("wavelengths"));
  module.def("train_snow", &train_snow, py::arg("pictures"), py::arg("marks"), py::arg("seed"));
}

}  // namespace facsfast::bindings
