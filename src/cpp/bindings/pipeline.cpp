#include "facsfast/pipeline.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "bindings/conversions.hpp"
#include "bindings/guarded.hpp"
#include "bindings/image_input.hpp"

namespace facsfast::bindings {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

template <class Parsed>
std::unique_ptr<Parsed> from_file_bytes(const py::bytes& bytes) {
  const auto file = static_cast<std::string_view>(bytes);
  return without_gil(
      [&] { return std::make_unique<Parsed>(NamedArrays::parse(std::as_bytes(std::span(file)))); });
}

Array<double> landmarks_for(const FeaturePlan& plan, py::handle landmarks) {
  return input<double>(landmarks, "landmarks", {extent(plan.warp.head().size()), 2});
}

struct BoundExtractor {
  explicit BoundExtractor(const NamedArrays& arrays) : plan(arrays), extractor(plan) {}
  FeaturePlan plan;
  Guarded<FeatureExtractor> extractor;
};

std::optional<Array<float>> extract(BoundExtractor& self, py::handle image, py::handle landmarks,
                                    py::handle out) {
  const Image source = image_input(image, "image");
  const auto points = landmarks_for(self.plan, landmarks);
  auto result = output<float>(out, {extent(self.plan.size())});
  float* const target = result.mutable_data();
  const bool measured = self.extractor.run([&](FeatureExtractor& extractor) {
    if (!extractor.extract(source.view, view(points), {})) return false;
    std::ranges::copy(extractor.features(), target);
    return true;
  });
  return measured ? std::optional(result) : std::nullopt;
}

Array<float> frontal_face(BoundExtractor& self) {
  Array<float> face(
      Shape{extent(self.plan.warp.crop().rows), extent(self.plan.warp.crop().columns)});
  float* const target = face.mutable_data();
  self.extractor.run(
      [&](FeatureExtractor& core) { std::ranges::copy(core.frontal_face(), target); });
  return face;
}

using BoundPipeline = Guarded<Pipeline>;

std::unique_ptr<BoundPipeline> make_pipeline(const Model& model, bool look_ahead,
                                             py::handle camera_matrix, py::handle neutral_levels) {
  PipelineSettings settings;
  settings.look_ahead = look_ahead;
  if (!camera_matrix.is_none()) settings.camera = camera_from(camera_matrix);
  if (!neutral_levels.is_none()) {
    const auto levels =
        input<float>(neutral_levels, "neutral_levels", {extent(model.units.size())});
    settings.neutral_levels.assign(view(levels).begin(), view(levels).end());
  }
  return std::make_unique<BoundPipeline>(model, settings);
}

void push(BoundPipeline& self, py::handle image, py::handle landmarks, double time,
          double confidence) {
  const Image source = image_input(image, "image");
  const auto points = landmarks.is_none()
                          ? Array<double>(0)
                          : landmarks_for(self.settled().model().features, landmarks);
  self.run([&](Pipeline& pipeline) { pipeline.push(source.view, view(points), time, confidence); });
}

std::optional<std::tuple<Array<float>, std::int64_t>> last_features(BoundPipeline& self) {
  Array<float> features(extent(self.settled().model().features.size()));
  float* const target = features.mutable_data();
  const std::optional person = self.run([&](Pipeline& pipeline) {
    std::ranges::copy(pipeline.features(), target);
    return pipeline.features().empty() ? std::nullopt : std::optional(pipeline.person());
  });
  if (!person) return {};
  return std::tuple(features, *person);
}

void push_margins(BoundPipeline& self, py::handle margins, py::handle timestamps, bool new_person) {
  const std::size_t units = self.settled().model().units.size();
  const auto rows = input<float>(margins, "margins", {any_length, extent(units)});
  const auto times = input<double>(timestamps, "timestamps", {rows.shape(0)});
  self.run([&](Pipeline& pipeline) {
    for (std::size_t i = 0; i < view(times).size(); ++i) {
      const std::span row = view(rows).subspan(i * units, units);
      const bool absent = std::ranges::all_of(row, [](float value) { return std::isnan(value); });
      pipeline.push_margins(row.first(absent ? 0 : units), view(times)[i], new_person && i == 0);
    }
  });
}

// The columns are unpacked by facsfast.pipeline.Pipeline.take.
struct Tables {
  std::vector<double> rows, poses, codes, events;

  void add(const CodedFrame& frame, std::size_t units) {
    const std::optional<Pose>& pose = frame.pose;
    rows.insert(rows.end(), {static_cast<double>(frame.moment.frame), frame.moment.time,
                             frame.confidence, pose ? 1.0 : 0.0, pose ? pose->pitch() : missing,
                             pose ? pose->yaw() : missing, pose ? pose->roll() : missing});
    poses.resize(poses.size() + 12, missing);
    if (pose) store_pose(*pose, &poses[poses.size() - 12]);
    for (const UnitCode& code : frame.units) {
      codes.insert(codes.end(),
                   {code.level, code.score, code.change, code.intensity, code.present ? 1.0 : 0.0});
    }
    codes.resize(codes.size() + 5 * (units - frame.units.size()), missing);
    add(frame.ended);
  }

  void add(std::span<const Event> ended) {
    for (const auto& [unit, onset, apex, offset, peak] : ended) {
      events.insert(events.end(),
                    {static_cast<double>(unit), static_cast<double>(onset.frame),
                     static_cast<double>(apex.frame), static_cast<double>(offset.frame), onset.time,
                     apex.time, offset.time, peak});
    }
  }
};

std::tuple<Array<double>, Array<double>, Array<double>, Array<double>> take(BoundPipeline& self,
                                                                            bool finish) {
  const std::size_t units = self.settled().model().units.size();
  Tables tables;
  self.run([&](Pipeline& pipeline) {
    if (finish) pipeline.finish();
    while (const std::optional frame = pipeline.pop()) tables.add(*frame, units);
    if (finish) tables.add(pipeline.end_events());
  });
  const py::ssize_t count = extent(tables.poses.size() / 12);
  return {copy_of<double>(tables.rows, {count, 7}), copy_of<double>(tables.poses, {count, 3, 4}),
          copy_of<double>(tables.codes, {count, extent(units), 5}),
          copy_of<double>(tables.events, {extent(tables.events.size() / 8), 8})};
}

}  // namespace

void bind_pipeline(py::module_& module) {
  py::class_<Model>(module, "Model").def(py::init(&from_file_bytes<Model>), py::arg("file"));
  py::class_<BoundExtractor>(module, "FeatureExtractor")
      .def(py::init(&from_file_bytes<BoundExtractor>), py::arg("file"))
      .def("extract", &extract, py::arg("image"), py::arg("landmarks"), py::arg("out"))
      .def("frontal_face", &frontal_face)
      .def("reset", [](BoundExtractor& self) {
        self.extractor.run([](FeatureExtractor& extractor) { extractor.reset(); });
      });
  py::class_<BoundPipeline>(module, "Pipeline")
      .def(py::init(&make_pipeline), py::keep_alive<1, 2>(), py::arg("model"),
           py::arg("look_ahead"), py::arg("camera_matrix"), py::arg("neutral_levels"))
      .def("push", &push, py::arg("image"), py::arg("landmarks"), py::arg("timestamp"),
           py::arg("confidence"))
      .def("push_margins", &push_margins, py::arg("margins"), py::arg("timestamps"),
           py::arg("new_person"))
      .def("last_features", &last_features)
      .def("take", &take, py::arg("finish"));
}

}  // namespace facsfast::bindings
