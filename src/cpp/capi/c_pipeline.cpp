#include <limits>
#include <memory>
#include <vector>

#include "capi/boundary.hpp"
#include "facsfast/pipeline.hpp"
#include "facsfast/tracking.hpp"

using namespace facsfast;
using namespace facsfast::capi;

struct facsfast_model {
  explicit facsfast_model(const NamedArrays& arrays) : core(std::make_shared<Model>(arrays)) {
    for (const UnitModel& unit : core->units) names.push_back(unit.name.c_str());
    const Head& head = core->features.warp.head();
    info = {names.size(),        names.data(),        head.size(),        head.points().data(),
            head.rigid().size(), head.rigid().data(), head.eye_distance()};
  }

  std::shared_ptr<const Model> core;
  std::vector<const char*> names;
  facsfast_model_info info{};
};

struct facsfast_pipeline {
  facsfast_pipeline(const facsfast_model& own, const PipelineSettings& settings)
      : model(own.core),
        core(*model, settings),
        codes(3 * model->units.size()),
        levels(model->levels) {
    events.reserve(2 * model->units.size());
  }

  void keep(std::span<const Event> ended) {
    events.clear();
    for (const auto& [unit, onset, apex, offset, peak, side, duchenne] : ended) {
      events.push_back({unit, onset.frame, apex.frame, offset.frame, onset.time, apex.time,
                        offset.time, peak, static_cast<std::int32_t>(side),
                        duchenne ? std::int32_t{*duchenne} : -1});
    }
  }

  void keep(const CodedFrame& coded) {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    const std::size_t count = model->units.size();
    std::ranges::fill(codes, facsfast_code{nan, nan, 0});
    std::ranges::fill(levels, nan);
    std::ranges::copy(coded.levels, levels.begin());
    const auto for_c = [](const Code& code) {
      return facsfast_code{code.score, code.intensity, code.present ? 1 : 0};
    };
    for (std::size_t i = 0; i < coded.units.size(); ++i) {
      codes[i] = for_c(coded.units[i]);
      codes[count + i] = for_c(coded.units[i].sides[1]);
      codes[2 * count + i] = for_c(coded.units[i].sides[0]);
    }
    keep(coded.ended);
    frame = {coded.moment.frame, coded.pose ? 1 : 0, pose_for_c(coded.pose), count,
             codes.data(),       &codes[count],      &codes[2 * count],      levels.size(),
             levels.data(),      events.size(),      events.data()};
  }

  std::shared_ptr<const Model> model;
  Pipeline core;
  std::vector<facsfast_code> codes;
  std::vector<float> levels;
  std::vector<facsfast_event> events;
  facsfast_frame frame{};
};

struct facsfast_tracker {
  facsfast_tracker(const NamedArrays& arrays, std::size_t landmarks)
      : model(arrays), core(model, landmarks) {}
  TrackerModel model;
  BoxTracker core;
};

facsfast_status facsfast_model_load(const char* path, facsfast_model** model) {
  return created(model,
                 [&] { return new facsfast_model(NamedArrays::read(&given(path, "path"))); });
}

facsfast_status facsfast_model_parse(const void* bytes, size_t size, facsfast_model** model) {
  return created(model, [&] {
    return new facsfast_model(
        NamedArrays::parse(array(static_cast<const std::byte*>(bytes), size, "bytes")));
  });
}

const facsfast_model_info* facsfast_model_describe(const facsfast_model* model) {
  return model != nullptr ? &model->info : nullptr;
}

void facsfast_model_destroy(facsfast_model* model) { delete model; }

facsfast_status facsfast_pipeline_create(const facsfast_model* model,
                                         const facsfast_pipeline_options* options,
                                         facsfast_pipeline** pipeline) {
  return created(pipeline, [&] {
    const facsfast_pipeline_options wanted = options_from(options);
    const auto levels = array(wanted.neutral_levels, wanted.neutral_level_count, "neutral_levels");
    const auto layout = array(wanted.layout, wanted.layout_value_count, "layout");
    PipelineSettings settings;
    if (wanted.camera != nullptr) settings.camera = camera_from(wanted.camera);
    settings.neutral_levels.assign(levels.begin(), levels.end());
    settings.layout.assign(layout.begin(), layout.end());
    return new facsfast_pipeline(given(model, "model"), settings);
  });
}

facsfast_status facsfast_pipeline_run(facsfast_pipeline* pipeline, const facsfast_image* image,
                                      const double* landmarks, size_t value_count, double time,
                                      const facsfast_image* mask, const facsfast_frame** frame) {
  return status_of([&] {
    given(frame, "frame") = nullptr;
    Pipeline& core = given(pipeline, "pipeline").core;
    const ImageView covers = mask != nullptr ? image_from(mask, "mask") : ImageView{};
    core.push(image_from(image, "image"), array(landmarks, value_count, "landmarks"), time, 1,
              mask != nullptr ? &covers : nullptr);
    while (const std::optional coded = core.pop()) pipeline->keep(*coded);
    *frame = &pipeline->frame;
  });
}

facsfast_status facsfast_pipeline_finish(facsfast_pipeline* pipeline, const facsfast_event** events,
                                         size_t* event_count) {
  return status_of([&] {
    given(events, "events") = nullptr;
    given(event_count, "event_count") = 0;
    given(pipeline, "pipeline");
    pipeline->keep(pipeline->core.end_events());
    *events = pipeline->events.data();
    *event_count = pipeline->events.size();
  });
}

void facsfast_pipeline_destroy(facsfast_pipeline* pipeline) { delete pipeline; }

facsfast_status facsfast_tracker_create(const char* path, size_t landmark_count,
                                        facsfast_tracker** tracker) {
  return created(tracker, [&] {
    return new facsfast_tracker(NamedArrays::read(&given(path, "path")), landmark_count);
  });
}

facsfast_status facsfast_tracker_run(facsfast_tracker* tracker, const facsfast_image* image,
                                     const double* box, const double** landmarks,
                                     size_t* value_count) {
  return status_of([&] {
    given(landmarks, "landmarks") = nullptr;
    given(value_count, "value_count") = 0;
    BoxTracker& core = given(tracker, "tracker").core;
    const ImageView view = image_from(image, "image");
    const std::span found =
        box != nullptr ? core.start(view, {box[0], box[1], box[2], box[3]}) : core.follow(view);
    *landmarks = found.data();
    *value_count = found.size();
  });
}

void facsfast_tracker_destroy(facsfast_tracker* tracker) { delete tracker; }
