#include "facsfast/pipeline.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <tuple>

#include "bindings/conversions.hpp"
#include "bindings/frame_input.hpp"
#include "bindings/guarded.hpp"

namespace facsfast::bindings {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

using BoundPipeline = Guarded<Pipeline>;

std::unique_ptr<BoundPipeline> make_pipeline(const Model& model, bool look_ahead,
                                             py::handle camera_matrix, py::handle neutral_levels,
                                             bool one_person, py::handle layout) {
  PipelineSettings settings;
  settings.look_ahead = look_ahead;
  settings.one_person = one_person;
  if (!camera_matrix.is_none()) settings.camera = camera_from(camera_matrix);
  if (!neutral_levels.is_none()) {
    const auto levels = input<float>(neutral_levels, "neutral_levels", {extent(model.levels)});
    settings.neutral_levels.assign(view(levels).begin(), view(levels).end());
  }
  if (!layout.is_none()) {
    const auto points = input<double>(layout, "layout", {any_length, 3});
    if (points.size() == 0) throw py::value_error("layout must not be empty");
    settings.layout.assign(view(points).begin(), view(points).end());
  }
  return std::make_unique<BoundPipeline>(model, settings);
}

void push(BoundPipeline& self, py::handle image, py::handle landmarks, double time,
          double confidence, py::handle mask) {
  const Image source = image_input(image, "image");
  const OptionalMask covered(mask);
  const auto points =
      landmarks.is_none() ? Array<double>(0) : landmarks_for(self.settled().landmarks(), landmarks);
  self.run([&](Pipeline& pipeline) {
    pipeline.push(source.view, view(points), time, confidence, covered.view());
  });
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

std::optional<Array<float>> last_face(BoundPipeline& self) {
  const Crop& crop = self.settled().model().features.warp.crop();
  Array<float> face(Shape{extent(crop.rows), extent(crop.columns)});
  float* const target = face.mutable_data();
  const bool measured = self.run([&](Pipeline& pipeline) {
    return std::ranges::copy(pipeline.frontal_face(), target).out != target;
  });
  return measured ? std::optional(face) : std::nullopt;
}

void push_margins(BoundPipeline& self, py::handle margins, py::handle timestamps, bool new_person) {
  const std::size_t units = self.settled().model().levels;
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

// facsfast.coded.Coded names the columns.
struct Tables {
  const Model* model;
  std::vector<double> rows, events;

  std::size_t width() const { return 20 + model->levels + 4 * columns(); }

  void add(const CodedFrame& frame) {
    const std::size_t end = rows.size() + width();
    rows.insert(rows.end(), {static_cast<double>(frame.moment.frame), 0, frame.moment.time,
                             frame.confidence, frame.pose ? 1.0 : 0.0});
    if (const std::optional<Pose>& pose = frame.pose) {
      rows.insert(rows.end(), {pose->pitch(), pose->yaw(), pose->roll()});
      rows.resize(rows.size() + 12);
      store_pose(*pose, &rows[rows.size() - 12]);
    }
    rows.insert(rows.end(), frame.levels.begin(), frame.levels.end());
    for (const UnitCode& code : frame.units) add(code, code.change);
    for (std::size_t i = 0; i < frame.units.size(); ++i) {
      if (!model->units[i].sides) continue;
      add(frame.units[i].sides[1], missing);
      add(frame.units[i].sides[0], missing);
    }
    rows.resize(end, missing);
    add(frame.ended);
  }

  // Each unit, then the left and right of those with sides.
  std::size_t columns() const { return 2 * model->levels - model->units.size(); }

  void add(const Code& code, double change) {
    const double present = code.present ? 1 : 0;
    rows.insert(rows.end(),
                {code.score, change, code.intensity, std::isnan(code.score) ? missing : present});
  }

  void add(std::span<const Event> ended) {
    for (const auto& [unit, onset, apex, offset, peak, side, duchenne] : ended) {
      events.insert(
          events.end(),
          {static_cast<double>(unit), static_cast<double>(side), static_cast<double>(onset.frame),
           static_cast<double>(apex.frame), static_cast<double>(offset.frame), onset.time,
           apex.time, offset.time, peak, duchenne ? static_cast<double>(*duchenne) : missing});
    }
  }
};

// The frames, and the events end to end.
std::tuple<Array<double>, std::vector<double>> take(BoundPipeline& self, bool finish) {
  Tables tables{&self.settled().model(), {}, {}};
  tables.rows.reserve(tables.width());
  self.run([&](Pipeline& pipeline) {
    if (finish) pipeline.finish();
    while (const std::optional frame = pipeline.pop()) tables.add(*frame);
    if (finish) tables.add(pipeline.end_events());
  });
  Array<double> rows(Shape{extent(tables.rows.size() / tables.width()), extent(tables.width())});
  std::ranges::copy(tables.rows, rows.mutable_data());
  return {rows, tables.events};
}

}  // namespace

void bind_pipeline(py::module_& module) {
  py::class_<Model>(module, "Model").def(py::init(&from_file_bytes<Model>), py::arg("file"));
  py::class_<BoundPipeline>(module, "Pipeline")
      .def(py::init(&make_pipeline), py::keep_alive<1, 2>(), py::arg("model"),
           py::arg("look_ahead"), py::arg("camera_matrix"), py::arg("neutral_levels"),
           py::arg("one_person"), py::arg("layout"))
      .def("push", &push, py::arg("image"), py::arg("landmarks"), py::arg("timestamp"),
           py::arg("confidence"), py::arg("mask"))
      .def("push_margins", &push_margins, py::arg("margins"), py::arg("timestamps"),
           py::arg("new_person"))
      .def("last_features", &last_features)
      .def("last_face", &last_face)
      .def("take", &take, py::arg("finish"));
}

}  // namespace facsfast::bindings
