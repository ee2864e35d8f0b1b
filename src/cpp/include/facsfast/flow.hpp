// Flexible 3D flow (Brand 2001; Bartlett et al. 2001, section 9.3): carries a shape from a keyframe
// to the frames after it, so that whatever found it there need not run on each.
//
// A small window around each anchor gives that point's flow, with a covariance from its texture and
// from how well it matches. Translation, rotation and morph weights are solved together from them
// all, and the windows are then sampled afresh. They are matched against the keyframe for as long
// as they resemble it, so a still face does not drift.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "facsfast/image.hpp"
#include "facsfast/morphable.hpp"

namespace facsfast {

// Indices of the points that get a window.
struct FlowAnchors {
  std::vector<std::int32_t> rigid;  // at least 4, which the modes barely move
  std::vector<std::int32_t> flexible;
  // Places that flow follows poorly, such as eyelids. A change at any one ends its confidence.
  std::vector<std::int32_t> watched;
};

// Follows one shape on one thread, without allocating. The shape must outlive it.
class FlexibleFlow {
 public:
  FlexibleFlow(const MorphableShape& shape, const FlowAnchors& anchors);
  FlexibleFlow(FlexibleFlow&&) noexcept;
  ~FlexibleFlow();

  // Takes a keyframe. `points` is x and y of each point in pixels, or x, y and a depth on the same
  // scale. They replace the shape's own points, and the weights start from 0.
  void start(const ImageView& image, std::span<const double> points);

  // As start(), on the frame that follow() last saw. Where the two differ only by as much as a
  // detector errs, landmarks() goes over to the new points gradually, since a jump of the brows
  // would pass for an action.
  void correct(const ImageView& image, std::span<const double> points);

  // Moves on to the next frame, and returns a confidence that falls from 1 at the keyframe to 0
  // when another is due. It stays 0 until then.
  double follow(const ImageView& image);

  std::span<const double> landmarks() const;  // x and y of each point
  const ShapePose& pose() const;

 private:
  class Track;
  std::unique_ptr<Track> track_;
};

}  // namespace facsfast
