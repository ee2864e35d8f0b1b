#include "facsfast/features.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "facsfast/normalize.hpp"
#include "kernels/finite.hpp"
#include "kernels/normalize.hpp"
#include "pipeline/stored.hpp"
#include "warp/rays.hpp"

namespace facsfast {
namespace {

constexpr double shape_stiffness = 0.05;  // landmarks err with the pose, so trust only wide turns
constexpr double least_visible_share = 0.5;
constexpr double nearly_all = 0.97;       // a slight turn hides only the rim, which counts little
constexpr double least_eye_distance = 4;  // pixels
// Of the eye distance. Real faces reach 0.23; a point at (0, 0) or shuffled ones, 0.5 or more.
constexpr double largest_miss = 0.4;
constexpr double lens_lengthening = 20;  // leaves under 1% of perspective across a face

FrontalWarp stored_warp(const NamedArrays& arrays) {
  return {Head(arrays.get<double>("head/points"), arrays.get<std::int32_t>("head/rigid"),
               stored_number(arrays, "head/eye_distance")),
          {stored_count(arrays, "crop/rows"), stored_count(arrays, "crop/columns"),
           stored_number(arrays, "crop/eye_distance"), stored_number(arrays, "crop/eye_height")}};
}

GaborBank stored_bank(const NamedArrays& arrays, const Crop& crop) {
  const std::span wavelengths = arrays.get<double>("gabor/wavelengths");
  GaborSettings settings;
  settings.rows = crop.rows;
  settings.columns = crop.columns;
  settings.wavelengths.assign(wavelengths.begin(), wavelengths.end());
  settings.orientations = stored_count(arrays, "gabor/orientations");
  settings.stride = stored_count(arrays, "gabor/stride");
  settings.envelope = stored_number(arrays, "gabor/envelope");
  return GaborBank(settings);
}

// A wrong guess at the lens turns the head by its angle from the axis, and crops move the axis.
// A long lens makes the rotation relative to the line of sight, whatever the true lens was.
// Before lengthening, the focal length is OpenFace's guess, so that depths are comparable.
Camera distant_camera(const ImageView& image) {
  const auto width = static_cast<double>(image.columns), height = static_cast<double>(image.rows);
  const double focal = lens_lengthening * 250 * (width / 640 + height / 480);
  return {focal, focal, (width - 1) / 2, (height - 1) / 2};
}

// Points that no head has would spoil the person's shape for the rest of the stream.
bool fit_a_head(const Head& head, std::span<const double> points_2d, const Pose& pose,
                const Camera& camera) {
  for (std::size_t i = 0; i < head.rigid().size(); ++i) {
    const Vec3 generic = point_at(head.rigid_points(), i);
    const Vec3 miss = ray_through(points_2d, i, pose, camera).nearest_to(generic) - generic;
    if (norm(miss) > largest_miss * head.eye_distance()) return false;
  }
  return true;
}

}  // namespace

FeaturePlan::FeaturePlan(const NamedArrays& arrays)
    : warp(stored_warp(arrays)),
      softness(stored_number(arrays, "normalize/softness")),
      gabor(stored_bank(arrays, warp.crop())),
      appearance_gain(stored<float>(arrays, "features/gains", 3)[0]),
      geometry_gain(stored<float>(arrays, "features/gains", 3)[1]),
      view_gain(stored<float>(arrays, "features/gains", 3)[2]) {
  require(softness >= 0.01 && softness <= 100, "normalize/softness must be from 0.01 to 100");
  require(size() <= 20'000'000, "the model has more than 20 million features");
  if (arrays.contains("occlusion/mean")) occlusion.emplace(arrays, warp);
}

FeatureExtractor::FeatureExtractor(const FeaturePlan& plan)
    : plan_(&plan),
      filter_(plan.warp.head().rigid_points(), Camera{1, 1, 0, 0}),
      shape_(plan.warp.head().rigid_points(), shape_stiffness),
      warper_(plan.warp),
      rigid_(2 * plan.warp.head().rigid().size()),
      warped_(plan.warp.crop().rows * plan.warp.crop().columns),
      face_(warped_.size()),
      features_(plan.size()),
      scratch_(plan.gabor.scratch_size()) {
  if (plan.occlusion) completer_.emplace(*plan.occlusion);
}

void FeatureExtractor::reset() {
  filter_.reset();
  shape_.reset();
}

std::optional<Pose> FeatureExtractor::extract(const ImageView& image,
                                              std::span<const double> landmarks,
                                              const std::optional<Camera>& camera,
                                              const ImageView* mask) {
  const Head& head = plan_->warp.head();
  if (mask != nullptr) {
    require(completer_.has_value(), "this model has no occlusion arrays, so it takes no mask");
    require(mask->rows == image.rows && mask->columns == image.columns && mask->channels == 1,
            "mask must have the image's rows and columns");
  }
  require_size(landmarks.size(), 2 * head.size(), "landmarks");
  const auto plausible = [](double value) { return std::abs(value) <= 4 * largest_image_side; };
  if (!std::ranges::all_of(landmarks, plausible)) {
    filter_.reset();
    return {};
  }
  for (std::size_t i = 0; i < head.rigid().size(); ++i) {
    std::copy_n(&landmarks[2 * static_cast<std::size_t>(head.rigid()[i])], 2, &rigid_[2 * i]);
  }

  const Camera lens = camera ? *camera : distant_camera(image);
  filter_.set_camera(lens);
  filter_.set_points(shape_.points());
  std::optional<Pose> pose = filter_.step(rigid_);
  if (!pose || filter_.state() == TrackingState::coasting ||
      lens.fx * head.eye_distance() < least_eye_distance * pose->translation[2] ||
      !fit_a_head(head, rigid_, *pose, lens) ||
      !warper_.place(*pose, lens, shape_.points(), rigid_)) {
    pose.reset();
  }
  const double visible_share = pose ? warper_.visible_share(image) : 0;
  if (!pose || visible_share < least_visible_share) {
    filter_.reset();
    return {};
  }
  warper_.sample(image, warped_);
  fill_hidden(image, mask, visible_share);
  describe_appearance();
  describe_geometry(landmarks, *pose);
  if (!active<FiniteKernels>().floats(features_.data(), features_.size())) return {};
  shape_.add_view(rigid_, *pose, lens);
  if (!camera) pose->translation[2] /= lens_lengthening;
  return pose;
}

void FeatureExtractor::fill_hidden(const ImageView& image, const ImageView* mask,
                                   double visible_share) {
  all_shows_ = mask == nullptr && visible_share >= nearly_all;
  if (!completer_ || all_shows_) return;
  warper_.mark_hidden(image, completer_->hidden(), OcclusionPlan::spacing, mask);
  completer_->complete(warped_);
}

void FeatureExtractor::hide(Parts parts) {
  if (!completer_) return;
  if (std::exchange(all_shows_, false)) std::ranges::fill(completer_->hidden(), 0);
  completer_->hide(parts);
  completer_->complete(warped_);
  describe_appearance();
}

double FeatureExtractor::hidden_share(std::size_t part) const {
  return completer_ && !all_shows_ ? completer_->hidden_share(part) : 0;
}

void FeatureExtractor::describe_appearance() {
  const std::span appearance = std::span(features_).first(plan_->gabor.output_size());
  normalize(warped_, warped_, plan_->softness, face_);
  plan_->gabor.energy(face_, appearance, scratch_);
  active<NormalizeKernels>().square_root(appearance.data(), appearance.size(),
                                         plan_->appearance_gain);
}

void FeatureExtractor::describe_geometry(std::span<const double> landmarks, const Pose& pose) {
  const std::span geometry =
      std::span(features_).subspan(plan_->gabor.output_size(), plan_->geometry_size());
  warper_.displacements(landmarks, geometry);
  for (float& value : geometry) value *= plan_->geometry_gain;

  const Vec3 eye = normalized(camera_position(pose));
  const double x = eye[0], y = eye[1];
  turn_ = x * x + y * y;
  std::ranges::transform(std::array{x, y, x * x, y * y, x * y},
                         std::span(features_).last(FeaturePlan::view_size).begin(),
                         [&](double term) { return static_cast<float>(term) * plan_->view_gain; });
}

}  // namespace facsfast
