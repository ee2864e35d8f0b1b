// From a frame and its landmarks to the vector that the SVMs see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "facsfast/gabor.hpp"
#include "facsfast/head.hpp"
#include "facsfast/model_file.hpp"
#include "facsfast/occlusion.hpp"
#include "facsfast/pose.hpp"
#include "facsfast/warp.hpp"

namespace facsfast {

// Every setting that features depend on. The vector holds, in this order:
//   appearance: gain * sqrt(Gabor amplitude) of the normalised frontal face,
//               as (wavelengths, orientations, rows, columns);
//   geometry:   gain * each landmark's frontal displacement, as (landmarks, 2);
//   view:       gain * (x, y, x^2, y^2, x y) of the direction to the camera, in the head's frame,
//               which lets a classifier correct for what the warp leaves of the pose.
struct FeaturePlan {
  explicit FeaturePlan(const NamedArrays& arrays);

  static constexpr std::size_t view_size = 5;
  std::size_t geometry_size() const { return 2 * warp.head().size(); }
  std::size_t size() const { return gabor.output_size() + geometry_size() + view_size; }
  std::size_t parts() const { return occlusion ? occlusion->parts() : 0; }

  FrontalWarp warp;
  double softness;  // of the normalisation
  GaborBank gabor;
  float appearance_gain, geometry_gain, view_gain;
  std::optional<OcclusionPlan> occlusion;
};

// Follows one face: pose, shape, warp, filling, normalisation and Gabor energy, without
// allocating. The plan must outlive it.
class FeatureExtractor {
 public:
  explicit FeatureExtractor(const FeaturePlan& plan);

  // `landmarks` is x, y for each point of the plan's head. Without a camera, the projection is
  // taken as weak perspective, and depth is given for a typical webcam's lens.
  // `mask`, which needs a plan with occlusion, is not 0 where something covers the image.
  // Returns nothing if the landmarks are not finite, fit no face, or show too little of it.
  std::optional<Pose> extract(const ImageView& image, std::span<const double> landmarks,
                              const std::optional<Camera>& camera, const ImageView* mask = nullptr);

  // After a successful extract(): describes the face anew, as if these parts were masked.
  void hide(Parts parts);

  // Of the last successful extract().
  std::span<const float> features() const { return features_; }
  std::span<const float> frontal_face() const { return face_; }
  std::span<const float> warped_face() const { return warped_; }  // before normalisation
  double hidden_share(std::size_t part) const;
  double turn() const { return turn_; }  // the squared sine of the angle from the line of sight

  // Forgets the person's shape and motion.
  void reset();

 private:
  void fill_hidden(const ImageView& image, const ImageView* mask, double visible_share);
  void describe_appearance();
  void describe_geometry(std::span<const double> landmarks, const Pose& pose);

  const FeaturePlan* plan_;
  ParticleFilter filter_;
  ShapeFitter shape_;
  Warper warper_;
  std::optional<FaceCompleter> completer_;
  std::vector<double> rigid_;
  double turn_ = 0;
  bool all_shows_ = true;
  AlignedVector<float> warped_, face_, features_, scratch_;
};

}  // namespace facsfast
