// Finds a face's shape from a guess at its pose, with feature detectors and the particle filter.
#pragma once

#include <vector>

#include "facsfast/image_filter.hpp"
#include "facsfast/tracking.hpp"
#include "tracking/shape_fit.hpp"

namespace facsfast {

// Only its constructor allocates. The model must outlive it.
class FaceFinder {
 public:
  explicit FaceFinder(const TrackerModel& model);

  // Both improve `pose`, and return the detectors' mean response at its points. search() copes with
  // a guess that is off by a third of the eye distance, and refine() with a tenth.
  double search(const ImageView& image, ShapePose& pose);
  double refine(const ImageView& image, ShapePose& pose);

  // x, y and depth of every point, in pixels. The view lasts until the next call.
  std::span<const double> points(const ShapePose& pose);

 private:
  ShapeView respond(const ImageView& image, const ShapePose& pose, std::size_t map_side);
  void filter_pose(const ImageView& image, double spread, ShapePose& pose);
  double weigh_points(double deviation);

  const TrackerModel* model_;
  ShapeFit fit_;
  ImageParticleFilter filter_;
  Resampler resampler_;
  SnowPicture codes_;
  AlignedVector<float> picture_, maps_;
  std::vector<Affine> places_;
  std::vector<PointEvidence> evidence_;
  std::vector<double> points_;
};

}  // namespace facsfast
