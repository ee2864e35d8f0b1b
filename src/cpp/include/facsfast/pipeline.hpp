// The one path for a frame: pose, warp, normalise, Gabor, SVM, HMM, then rows and events.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "facsfast/events.hpp"
#include "facsfast/image.hpp"
#include "facsfast/landmark_map.hpp"
#include "facsfast/model.hpp"
#include "facsfast/pose.hpp"
#include "facsfast/scoring.hpp"

namespace facsfast {

struct PipelineSettings {
  // Off, a frame is coded at once, from the past alone, and nothing is allocated. On, it is held
  // back until the resting level can be centred on it and the HMMs can see what follows.
  bool look_ahead = false;
  std::optional<Camera> camera;
  // CodedFrame::levels of the person at rest. Where it is empty or NaN: adapt to the person.
  std::vector<float> neutral_levels;
  // The caller vouches that the face after an absence is the one before it.
  bool one_person = false;
  // For landmarks other than the model's own, as LandmarkMap takes it.
  std::vector<double> layout;
};

struct CodedFrame {
  Moment moment;
  double confidence;
  std::optional<Pose> pose;         // empty if there was no face to measure
  std::span<const float> levels;    // empty likewise: the units', then the leans; NaN if hidden
  std::span<const UnitCode> units;  // empty likewise
  std::span<const Event> ended;     // the events that are now complete
};

// Follows one face. The model must outlive it. After each push() and after finish(), call pop()
// until it returns nothing.
class Pipeline {
 public:
  explicit Pipeline(const Model& model, PipelineSettings settings = {});

  // `landmarks` is x, y for each point of the layout, or empty if there is no face. A sudden
  // change of looks, a long absence or time running backwards starts a new person. `mask` is
  // not 0 where something covers the image.
  void push(const ImageView& image, std::span<const double> landmarks, double time,
            double confidence = 1, const ImageView* mask = nullptr);

  // The second half alone, for margins of the units and leans that are already known; empty if
  // there is no face. `new_person` stands in for the change of looks that push() would have seen.
  void push_margins(std::span<const float> margins, double time, bool new_person = false);

  // For training, of the last push(): the features, or none if there was no face to measure, and
  // how many times the person has changed.
  std::span<const float> features() const {
    return extractor_.features().first(measured_ ? model_->features.size() : 0);
  }
  std::int64_t person() const { return person_; }

  // The frontal, normalised picture behind those features, from 0 to 255; or none likewise.
  std::span<const float> frontal_face() const {
    return measured_ ? extractor_.frontal_face() : std::span<const float>();
  }

  // No more frames follow, so those held back are ready.
  void finish() { finished_ = true; }

  // The next frame that is ready. Its views last until the next call.
  std::optional<CodedFrame> pop();

  // After the last frame has been popped: ends the events that are still open.
  std::span<const Event> end_events();

  const Model& model() const { return *model_; }
  std::size_t landmarks() const {
    return map_ ? map_->size() : model_->features.warp.head().size();
  }

 private:
  struct Held {
    double time, confidence;
    std::optional<Pose> pose;
    std::int64_t person;
    Parts hidden;
    double turn;
    std::array<float, OcclusionPlan::most_zones> calm{};
  };
  struct Unit {
    UnitScorer scorer;
    UnitCoder coder;
    std::int64_t next_to_add = 0;
  };

  void check_clock(double time);
  bool looks_different();
  bool breaks_in_time(double time);
  Parts classify();
  void hold(const Held& frame, std::span<const float> margins);
  Evidence evidence(std::int64_t frame) const;
  UnitCode code_unit(std::size_t index);
  std::size_t slot(std::int64_t frame) const {
    return static_cast<std::size_t>(frame) % held_.size();
  }

  const Model* model_;
  PipelineSettings settings_;
  double delay_ = 0;
  std::optional<LandmarkMap> map_;
  FeatureExtractor extractor_;
  std::vector<Unit> units_;
  std::vector<float> margins_;
  bool measured_ = false;
  std::vector<CoverWatch> covers_;
  std::vector<float> last_look_;  // a sample of the last face's Gabor features
  std::optional<double> last_seen_;
  double usual_change_ = 0;
  double last_time_ = 0;
  int frames_at_that_time_ = 0, leaps_ = 0;
  std::int64_t person_ = 0, coded_person_ = 0;

  // A ring of the frames popped_ to pushed_, with their levels.
  std::vector<Held> held_;
  std::vector<float> levels_;
  std::int64_t popped_ = 0, pushed_ = 0;
  bool finished_ = false;

  std::vector<float> shown_levels_;
  std::vector<UnitCode> codes_;
  std::vector<Event> ended_;
};

}  // namespace facsfast
