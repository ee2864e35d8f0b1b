// From frames and one face box to landmarks, with no neural network.
//
// On a keyframe, SNoW detectors respond in an upright view of the face, the particle filter finds
// the pose that best explains them, and a morphable shape is fitted from there. Flexible flow
// carries the shape to the next keyframe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "facsfast/detectors.hpp"
#include "facsfast/flow.hpp"
#include "facsfast/model_file.hpp"

namespace facsfast {

// What tracker.facsfast holds. Never changed once made, so threads may share one.
struct TrackerModel {
  explicit TrackerModel(const NamedArrays& arrays);

  MorphableShape faces;    // how one face differs from another
  MorphableShape changes;  // how one changes between keyframes
  double eye_distance;
  FlowAnchors anchors;
  SnowDetector detector;
  std::vector<std::int32_t> detected;  // the point that each of its features marks
  std::map<std::size_t, std::vector<std::int32_t>> layouts;  // by their number of points
};

// Pixels. It spans the face from about the brows to the chin, and from cheek to cheek.
struct FaceBox {
  double left, top, width, height;
};

// Follows one face on one thread. Only its constructor allocates. The model must outlive it.
class BoxTracker {
 public:
  // `landmarks` chooses the layout: 8, 68 or 468.
  BoxTracker(const TrackerModel& model, std::size_t landmarks);
  BoxTracker(BoxTracker&&) noexcept;
  ~BoxTracker();

  // These give x and y of each landmark, ready for Pipeline::push(), or nothing if no face is
  // there. The view lasts until the next call. A lost face is sought where it was last seen.
  std::span<const double> start(const ImageView& image, const FaceBox& box);
  std::span<const double> follow(const ImageView& image);

 private:
  class Track;
  std::unique_ptr<Track> track_;
};

}  // namespace facsfast
