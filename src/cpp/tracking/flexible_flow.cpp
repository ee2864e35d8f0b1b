#include <algorithm>
#include <cmath>
#include <utility>

#include "facsfast/flow.hpp"
#include "kernels/flow.hpp"
#include "runtime/checks.hpp"
#include "tracking/shape_fit.hpp"

namespace facsfast {
namespace {

constexpr std::size_t flow_side = 88;  // of the picture that is compared
constexpr double anchor_reach = 37;    // pixels from its middle to the farthest anchor
constexpr int most_rounds = 4;
constexpr double settled = 0.15;  // pixels; a round that moves no anchor further is the last
constexpr double stiffness = 6;   // the precision of the prior that holds the weights to 0
constexpr double independent_pixels = 12;  // in a window
// Mismatches are shares of a window's variance.
constexpr double least_mismatch = 0.02, worn = 0.15;
constexpr double rigid_tolerance = 0.2, flexible_tolerance = 0.25, watched_tolerance = 0.25;
// Every window counts as having at least this share of the mean variance, for noise on bare skin.
constexpr float least_contrast = 0.15F;
constexpr double detector_error = 0.015;  // of the shape's radius
constexpr double fading = 0.6;            // of what a keyframe left uncorrected, in a frame

std::vector<std::int32_t> in_order(const FlowAnchors& anchors) {
  require(anchors.rigid.size() >= 4, "there must be at least 4 rigid anchors");
  std::vector all = anchors.rigid;
  all.insert(all.end(), anchors.flexible.begin(), anchors.flexible.end());
  all.insert(all.end(), anchors.watched.begin(), anchors.watched.end());
  return all;
}

}  // namespace

class FlexibleFlow::Track {
 public:
  Track(const MorphableShape& shape, const FlowAnchors& anchors)
      : shape_(&shape),
        fit_(shape, in_order(anchors)),
        rigid_end_(anchors.rigid.size()),
        flexible_end_(rigid_end_ + anchors.flexible.size()),
        anchors_(fit_.size()),
        evidence_(fit_.size()),
        resampler_(flow_side * flow_side),
        picture_(flow_side * flow_side),
        landmarks_(2 * shape.size()),
        uncorrected_(landmarks_.size()) {
    Vec3 low = generic(anchor(0)), high = low;
    for (std::size_t i = 0; i < 3 * fit_.size(); ++i) {
      low[i % 3] = std::min(low[i % 3], generic(anchor(i / 3))[i % 3]);
      high[i % 3] = std::max(high[i % 3], generic(anchor(i / 3))[i % 3]);
    }
    centre_ = 0.5 * (low + high);
    pixels_per_unit_ = 2 * anchor_reach / std::max(high[0] - low[0], high[1] - low[1]);
    require(std::isfinite(pixels_per_unit_), "the anchors must not all lie in one place");
  }

  std::span<const double> landmarks() const { return landmarks_; }
  const ShapePose& pose() const { return pose_; }

  void start(const ImageView& image, std::span<const double> points, bool gradually) {
    const std::size_t size = shape_->size(), axes = points.size() == 2 * size ? 2 : 3;
    require_size(points.size(), axes * size, "points");
    require(std::ranges::all_of(points, [](double each) { return std::abs(each) < 1e6; }),
            "points must be finite, and within a million pixels of the image");
    const ShapePose before = pose_;
    gradually = gradually && contrast_ > 0;  // or there is nothing to go over from
    rest_on(points, axes);
    const double error = detector_error * pose_.scale * shape_->radius();
    for (std::size_t i = 0; i < size; ++i) {
      const Vec2 given{points[axes * i], points[axes * i + 1]};
      const Vec2 gap = Vec2{landmarks_[2 * i], landmarks_[2 * i + 1]} - given;
      const double share = gradually ? fading / (1 + dot(gap, gap) / (error * error)) : 0;
      for (std::size_t c = 0; c < 2; ++c) {
        uncorrected_[2 * i + c] = share * gap[c];
        landmarks_[2 * i + c] = given[c] + share * gap[c];
      }
    }
    velocity_ = gradually ? velocity_ + pose_.shift - before.shift : Vec2{};
    fit_.place(look(image).from_image(pose_));
    contrast_ = 0;
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
      cut(i);
      anchors_[i].wear = 0;
      contrast_ += anchors_[i].window.variance / static_cast<float>(anchors_.size());
    }
    confidence_ = contrast_ > 0 ? 1 : 0;
  }

  double follow(const ImageView& image) {
    if (confidence_ == 0) return 0;
    const Vec2 before = pose_.shift;
    pose_.shift += velocity_;
    const ShapeView view = look(image);
    ShapePose seen = view.from_image(pose_);
    bool sensible = true;
    fit_.place(seen);
    compare();
    for (int round = 0; round < most_rounds && sensible; ++round) {
      sensible = fit_.step(evidence_, stiffness, seen);
      fit_.place(seen);
      if (compare() < settled) break;
    }
    pose_ = view.in_image(seen);
    velocity_ = pose_.shift - before;
    const std::span placed = fit_.place_all(pose_);
    for (std::size_t i = 0; i < landmarks_.size(); ++i) {
      uncorrected_[i] *= fading;
      landmarks_[i] = placed[i / 2 * 3 + i % 2] + pose_.shift[i % 2] + uncorrected_[i];
    }
    confidence_ = sensible ? std::max(1 - doubt(), 0.0) : 0;
    renew_worn_windows();
    return confidence_;
  }

 private:
  struct Anchor {
    FlowWindow window;
    Vec2 origin;      // its place in the picture that the window was cut from
    Vec2 place;       // in the last comparison
    double mismatch;  // there
    double wear;      // the mismatches of the windows that it has had since the keyframe
  };

  std::size_t anchor(std::size_t index) const {
    return static_cast<std::size_t>(fit_.chosen()[index]);
  }
  Vec3 generic(std::size_t point) const {
    const float* p = &shape_->points()[3 * point];
    return {p[0], p[1], p[2]};
  }

  // Finds the pose that best brings the rigid anchors onto the points, and makes them the base.
  // Without depths, those of the turned shape stand in, and the two are found in turn.
  void rest_on(std::span<const double> points, std::size_t axes) {
    ShapePose pose;
    Vec3 shift{};
    const auto seen = [&](std::size_t i) {
      const double guess = pose.scale * dot(row_of(pose.rotation, 2), generic(i));
      return Vec3{points[axes * i], points[axes * i + 1], axes == 3 ? points[3 * i + 2] : guess};
    };
    pose.scale = 0;
    const double share = 1 / static_cast<double>(rigid_end_);
    for (int round = 0; round < (axes == 3 ? 1 : 100); ++round) {
      Vec3 own{}, given{};
      for (std::size_t i = 0; i < rigid_end_; ++i) {
        own += share * generic(anchor(i));
        given += share * seen(anchor(i));
      }
      Mat3 products{};
      double squares = 0;
      for (std::size_t i = 0; i < rigid_end_; ++i) {
        const Vec3 arm = generic(anchor(i)) - own;
        products += outer(seen(anchor(i)) - given, arm);
        squares += dot(arm, arm);
      }
      pose.rotation = nearest_rotation(products);
      pose.scale = dot(pose.rotation, products) / squares;
      require(pose.scale * shape_->radius() > 0.1, "the rigid anchors must not be collapsed");
      shift = given - pose.scale * (pose.rotation * own);
    }
    const Mat3 back = (1 / pose.scale) * transposed(pose.rotation);
    for (std::size_t i = 0; i < shape_->size(); ++i) {
      std::ranges::transform(back * (seen(i) - shift), &fit_.base()[3 * i],
                             [](double each) { return static_cast<float>(each); });
    }
    pose.shift = {shift[0], shift[1]};
    pose_ = pose;
  }

  ShapeView look(const ImageView& image) {
    const ShapeView view(pose_, centre_, pixels_per_unit_, flow_side);
    resampler_.affine(image, view.to_image(), flow_side, picture_);
    return view;
  }

  void cut(std::size_t index) {
    const auto [x, y] = anchors_[index].origin = fit_.position(index);
    active<FlowKernels>().cut(picture_.data(), flow_side, static_cast<float>(x),
                              static_cast<float>(y), anchors_[index].window);
  }

  // At the anchors' present places. Returns the farthest that one has moved since the last time.
  double compare() {
    double farthest = 0;
    const auto kernel = active<FlowKernels>().compare;
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
      const FlowWindow& window = anchors_[i].window;
      const Vec2 move = fit_.position(i) - std::exchange(anchors_[i].place, fit_.position(i));
      farthest = std::max(farthest, dot(move, move));
      const auto [x, y] = fit_.position(i) - anchors_[i].origin;
      const FlowMismatch found =
          kernel(picture_.data(), flow_side, window, static_cast<float>(x), static_cast<float>(y));
      const double variance = window.variance + least_contrast * contrast_;
      anchors_[i].mismatch = found.squares / variance;
      const auto weight =
          static_cast<float>(independent_pixels / (found.squares + least_mismatch * variance));
      evidence_[i] = {weight * window.xx, weight * window.xy, weight * window.yy, weight * found.x,
                      weight * found.y};
    }
    return std::sqrt(farthest);
  }

  // 1 is the most that is tolerated.
  double doubt() const {
    double rigid = 0, flexible = 0, watched = 0;
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
      const double change = anchors_[i].wear + std::min(anchors_[i].mismatch, 1.0);
      if (i < rigid_end_) {
        rigid += change / static_cast<double>(rigid_end_);
      } else if (i < flexible_end_) {
        flexible += change / static_cast<double>(flexible_end_ - rigid_end_);
      } else {
        watched = std::max(watched, change);
      }
    }
    return std::max(
        {rigid / rigid_tolerance, flexible / flexible_tolerance, watched / watched_tolerance});
  }

  // As the mouth opens or the head turns, a window comes to show something else.
  void renew_worn_windows() {
    for (std::size_t i = 0; i < anchors_.size(); ++i) {
      if (anchors_[i].mismatch < worn) continue;
      anchors_[i].wear += std::min(anchors_[i].mismatch, 1.0);
      cut(i);
    }
  }

  const MorphableShape* shape_;
  ShapeFit fit_;
  std::size_t rigid_end_, flexible_end_;
  std::vector<Anchor> anchors_;  // rigid, flexible, watched
  std::vector<PointEvidence> evidence_;
  Resampler resampler_;
  AlignedVector<float> picture_;
  std::vector<double> landmarks_, uncorrected_;
  Vec3 centre_{};
  double pixels_per_unit_ = 1;
  ShapePose pose_;
  Vec2 velocity_{};
  float contrast_ = 0;
  double confidence_ = 0;
};

FlexibleFlow::FlexibleFlow(const MorphableShape& shape, const FlowAnchors& anchors)
    : track_(std::make_unique<Track>(shape, anchors)) {}
FlexibleFlow::FlexibleFlow(FlexibleFlow&&) noexcept = default;
FlexibleFlow::~FlexibleFlow() = default;

void FlexibleFlow::start(const ImageView& image, std::span<const double> points) {
  track_->start(image, points, false);
}
void FlexibleFlow::correct(const ImageView& image, std::span<const double> points) {
  track_->start(image, points, true);
}
double FlexibleFlow::follow(const ImageView& image) { return track_->follow(image); }
std::span<const double> FlexibleFlow::landmarks() const { return track_->landmarks(); }
const ShapePose& FlexibleFlow::pose() const { return track_->pose(); }

}  // namespace facsfast
