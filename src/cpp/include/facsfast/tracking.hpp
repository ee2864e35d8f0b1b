// Carries landmarks from a keyframe to the frames just after it by optic flow, so that the
// detector that found them need not run on every frame.
//
// Small windows around some of the landmarks are matched against the keyframe (Lucas and Kanade
// 1981). The rigid ones give the head's motion, in 3D under weak perspective. Each flexible one
// adds its own motion to the landmarks around it. Nothing drifts, because the keyframe is the
// reference.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/image.hpp"

namespace facsfast {

// Indices of the landmarks that get a window.
struct FlowAnchors {
  std::vector<std::int32_t> rigid, flexible;
  // Places that flow cannot follow, such as eyes under their lids. A change there ends the track.
  std::vector<std::int32_t> watched;
};

struct FlowWindow;

// Follows one face on one thread, without allocating.
class LandmarkFlow {
 public:
  static constexpr std::size_t side = 96;  // of the picture of the face that is compared

  LandmarkFlow(std::size_t landmarks, const FlowAnchors& anchors);
  LandmarkFlow(LandmarkFlow&&) noexcept;
  ~LandmarkFlow();

  // `points` is x, y and depth of each landmark, in pixels. `view` is a similarity that maps a
  // side x side picture of the face into the image.
  void start(const ImageView& image, std::span<const double> points, const Affine& view);

  // Writes x and y of each landmark. Returns false, and needs a new start(), if the face has moved
  // too far or changed in a way that flow does not explain.
  bool follow(const ImageView& image, std::span<double> out);

  std::size_t size() const { return points_.size(); }

 private:
  using Motion = std::array<double, 6>;
  struct Point {
    double x, y, depth;  // from the picture's centre, in half sides
    std::array<double, 2> moved_by(const Motion& motion) const;  // in the picture's pixels
  };
  struct Anchor {
    std::size_t landmark;
    std::array<double, 2> own_motion{};
  };

  void note_position(std::span<const double> points, std::size_t dimensions);
  void fit_head_motion();
  bool explains(std::size_t first, std::size_t last, double tolerance,
                std::size_t exceptions) const;
  void fit_own_motion(std::size_t index);
  std::array<double, 2> shift_of(std::size_t index) const;

  std::vector<Point> points_;
  std::vector<Anchor> anchors_;  // rigid, flexible, watched
  std::size_t rigid_end_, flexible_end_;
  std::vector<FlowWindow> windows_;
  Resampler resampler_;
  AlignedVector<float> picture_;
  Affine view_{};
  Motion motion_{}, velocity_{};
  std::array<double, 2> position_{}, step_{};  // of the rigid anchors in the image, and its change
  bool started_ = false;
};

}  // namespace facsfast
