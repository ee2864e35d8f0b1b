#include <algorithm>
#include <cmath>
#include <numeric>

#include "facsfast/tracking.hpp"
#include "runtime/checks.hpp"
#include "tracking/face_finder.hpp"

namespace facsfast {
namespace {

constexpr int keyframe_interval = 8;  // frames, at most
// Mean responses: a face is sought afresh below the first, and is not there below the second.
constexpr double sure_response = -0.9, least_response = -1.5;
// In eye distances: a box's side, and its middle below the eyes.
constexpr double box_side = 2.3, box_middle = 0.55;
constexpr double least_eye_distance = 4;  // pixels

std::vector<std::int32_t> layout_of(const TrackerModel& model, std::size_t landmarks) {
  if (model.layouts.contains(landmarks)) return model.layouts.at(landmarks);
  require(landmarks == model.faces.size(),
          "the tracker has no layout of that many landmarks; take 8, 68 or 468");
  std::vector<std::int32_t> all(landmarks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

class BoxTracker::Track {
 public:
  Track(const TrackerModel& model, std::size_t landmarks)
      : model_(&model),
        layout_(layout_of(model, landmarks)),
        finder_(model),
        flow_(model.changes, model.anchors),
        landmarks_(2 * landmarks) {}

  std::span<const double> start(const ImageView& image, const FaceBox& box) {
    require(box.width >= 8 && box.height >= 8 &&
                std::abs(box.left) + std::abs(box.top) + box.width + box.height <
                    4 * largest_image_side,
            "box must be a finite left, top, width and height, the last two 8 or more");
    const double eyes = std::sqrt(box.width * box.height) / box_side;
    pose_ = {.scale = eyes / model_->eye_distance,
             .shift = {box.left + box.width / 2, box.top + box.height / 2 - box_middle * eyes}};
    started_ = true;
    held_ = false;
    held_ = take_keyframe(image, least_response);
    return chosen_landmarks();
  }

  std::span<const double> follow(const ImageView& image) {
    require(started_, "the tracker needs a face box first: call start");
    const bool flowed = held_ && flow_.follow(image) > 0;
    if (!flowed || ++age_ >= keyframe_interval) {
      // A search in every frame gives leaves and clouds many chances to pass for the lost face.
      held_ = take_keyframe(image, held_ ? least_response : sure_response);
    }
    return chosen_landmarks();
  }

 private:
  std::span<const double> chosen_landmarks() {
    if (!held_) return {};
    for (std::size_t i = 0; i < landmarks_.size(); ++i) {
      landmarks_[i] = flow_.landmarks()[2 * static_cast<std::size_t>(layout_[i / 2]) + i % 2];
    }
    return landmarks_;
  }

  bool take_keyframe(const ImageView& image, double least) {
    ShapePose pose = pose_;
    double response = least_response;
    if (held_) {
      pose = carried_by_flow();
      response = finder_.refine(image, pose);
    }
    if (response < sure_response) {
      ShapePose rival = pose_;
      const double found = finder_.search(image, rival);
      if (found > response) {
        pose = rival;
        response = found;
      }
    }
    const double eyes = pose.scale * model_->eye_distance;
    if (!(response > least && eyes > least_eye_distance && eyes < largest_image_side)) {
      return false;
    }
    pose_ = pose;
    if (held_) {
      flow_.correct(image, finder_.points(pose));
    } else {
      flow_.start(image, finder_.points(pose));
    }
    at_keyframe_ = flow_.pose();
    age_ = 0;
    return true;
  }

  // The last keyframe's shape, moved as the flow's pose has since.
  ShapePose carried_by_flow() const {
    const ShapePose& now = flow_.pose();
    ShapePose pose = pose_;
    pose.rotation = now.rotation * (transposed(at_keyframe_.rotation) * pose.rotation);
    pose.scale *= now.scale / at_keyframe_.scale;
    pose.shift += now.shift - at_keyframe_.shift;
    return pose;
  }

  const TrackerModel* model_;
  std::vector<std::int32_t> layout_;
  FaceFinder finder_;
  FlexibleFlow flow_;
  std::vector<double> landmarks_;
  ShapePose pose_, at_keyframe_;  // the finder's and the flow's
  bool started_ = false, held_ = false;
  int age_ = 0;
};

BoxTracker::BoxTracker(const TrackerModel& model, std::size_t landmarks)
    : track_(std::make_unique<Track>(model, landmarks)) {}
BoxTracker::BoxTracker(BoxTracker&&) noexcept = default;
BoxTracker::~BoxTracker() = default;

std::span<const double> BoxTracker::start(const ImageView& image, const FaceBox& box) {
  return track_->start(image, box);
}
std::span<const double> BoxTracker::follow(const ImageView& image) { return track_->follow(image); }

}  // namespace facsfast
