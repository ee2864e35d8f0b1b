#include "facsfast/features.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "bindings/frame_input.hpp"
#include "bindings/guarded.hpp"

namespace facsfast::bindings {
namespace {

struct BoundExtractor {
  explicit BoundExtractor(const NamedArrays& arrays) : plan(arrays), extractor(plan) {}
  FeaturePlan plan;
  Guarded<FeatureExtractor> extractor;
};

std::optional<Array<float>> extract(BoundExtractor& self, py::handle image, py::handle landmarks,
                                    py::handle mask, py::handle out) {
  const Image source = image_input(image, "image");
  const auto points = landmarks_for(self.plan.warp.head().size(), landmarks);
  const OptionalMask covered(mask);
  auto result = output<float>(out, {extent(self.plan.size())});
  float* const target = result.mutable_data();
  const bool measured = self.extractor.run([&](FeatureExtractor& extractor) {
    if (!extractor.extract(source.view, view(points), {}, covered.view())) return false;
    std::ranges::copy(extractor.features(), target);
    return true;
  });
  return measured ? std::optional(result) : std::nullopt;
}

Array<float> frontal_face(BoundExtractor& self, bool normalized) {
  Array<float> face(
      Shape{extent(self.plan.warp.crop().rows), extent(self.plan.warp.crop().columns)});
  float* const target = face.mutable_data();
  self.extractor.run([&](FeatureExtractor& core) {
    std::ranges::copy(normalized ? core.frontal_face() : core.warped_face(), target);
  });
  return face;
}

std::vector<double> hidden_shares(BoundExtractor& self) {
  return self.extractor.run([&](FeatureExtractor& core) {
    std::vector<double> shares(self.plan.parts());
    for (std::size_t part = 0; part < shares.size(); ++part) shares[part] = core.hidden_share(part);
    return shares;
  });
}

}  // namespace

void bind_features(py::module_& module) {
  py::class_<BoundExtractor>(module, "FeatureExtractor")
      .def(py::init(&from_file_bytes<BoundExtractor>), py::arg("file"))
      .def("extract", &extract, py::arg("image"), py::arg("landmarks"), py::arg("mask"),
           py::arg("out"))
      .def("frontal_face", &frontal_face, py::arg("normalized"))
      .def("hidden_shares", &hidden_shares)
      .def("reset", [](BoundExtractor& self) {
        self.extractor.run([](FeatureExtractor& extractor) { extractor.reset(); });
      });
}

}  // namespace facsfast::bindings
