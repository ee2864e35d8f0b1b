#include <algorithm>
#include <cmath>

#include "facsfast/tracking.hpp"
#include "kernels/flow.hpp"
#include "pose/pose_offset.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double half_side = LandmarkFlow::side / 2.0, centre = half_side - 0.5;
constexpr int head_rounds = 4, own_rounds = 2;
constexpr double farthest_shift = 10;  // pixels; beyond this the face leaves the picture
// Shares of a window's variance that may stay unexplained.
constexpr double rigid_tolerance = 0.15, flexible_tolerance = 0.25, watched_tolerance = 0.15;
constexpr double flexible_reach = 9;  // pixels over which an anchor's own motion fades to nothing

// Every window counts as having at least this share of the mean variance, for noise on bare skin.
constexpr float least_contrast = 0.15F;

FlowMismatch compare(const AlignedVector<float>& picture, const FlowWindow& window,
                     const std::array<double, 2>& shift) {
  return active<FlowKernels>().compare(picture.data(), LandmarkFlow::side, window,
                                       static_cast<float>(shift[0]), static_cast<float>(shift[1]));
}

}  // namespace

// The motion is: shift right and down, growth, roll, and how far yaw and pitch move a unit of
// depth.
std::array<double, 2> LandmarkFlow::Point::moved_by(const Motion& m) const {
  return {m[0] + m[2] * x - m[3] * y + m[4] * depth, m[1] + m[2] * y + m[3] * x + m[5] * depth};
}

LandmarkFlow::LandmarkFlow(std::size_t landmarks, const FlowAnchors& anchors)
    : rigid_end_(anchors.rigid.size()),
      flexible_end_(rigid_end_ + anchors.flexible.size()),
      windows_(flexible_end_ + anchors.watched.size()),
      resampler_(side * side),
      picture_(side * side) {
  require(landmarks <= 100'000, "there must be at most 100,000 landmarks");
  require(rigid_end_ >= 4, "there must be at least 4 rigid anchors");
  points_.resize(landmarks);
  for (const auto* group : {&anchors.rigid, &anchors.flexible, &anchors.watched}) {
    for (const std::int32_t index : *group) {
      require(index >= 0 && static_cast<std::size_t>(index) < landmarks,
              "an anchor is not one of the landmarks");
      anchors_.push_back({static_cast<std::size_t>(index)});
    }
  }
}

LandmarkFlow::LandmarkFlow(LandmarkFlow&&) noexcept = default;
LandmarkFlow::~LandmarkFlow() = default;

void LandmarkFlow::start(const ImageView& image, std::span<const double> points,
                         const Affine& view) {
  require_size(points.size(), 3 * size(), "points");
  require_finite(points, "points");
  const double determinant = view[0] * view[4] - view[1] * view[3];
  require(determinant > 0 && std::isfinite(determinant), "view must be a similarity");
  resampler_.affine(image, view, side, picture_);
  view_ = view;
  const double per_pixel = 1 / (std::sqrt(determinant) * half_side);
  for (std::size_t i = 0; i < size(); ++i) {
    const double x = points[3 * i] - view[2], y = points[3 * i + 1] - view[5];
    points_[i] = {((view[4] * x - view[1] * y) / determinant - centre) / half_side,
                  ((view[0] * y - view[3] * x) / determinant - centre) / half_side,
                  points[3 * i + 2] * per_pixel};
  }
  float contrast = 0;
  for (std::size_t i = 0; i < anchors_.size(); ++i) {
    const Point& point = points_[anchors_[i].landmark];
    active<FlowKernels>().cut(picture_.data(), side,
                              static_cast<float>(point.x * half_side + centre),
                              static_cast<float>(point.y * half_side + centre), windows_[i]);
    anchors_[i].own_motion = {};
    contrast += windows_[i].variance / static_cast<float>(anchors_.size());
  }
  for (FlowWindow& window : windows_) window.variance += least_contrast * contrast;
  // The head will probably go on as it came, unless it jumped.
  note_position(points, 3);
  const std::array step{(view[4] * step_[0] - view[1] * step_[1]) / determinant,
                        (view[0] * step_[1] - view[3] * step_[0]) / determinant};
  motion_ = velocity_ = {};
  if (dot(step, step) < farthest_shift * farthest_shift) velocity_ = {step[0], step[1]};
  started_ = contrast > 0;
}

void LandmarkFlow::note_position(std::span<const double> points, std::size_t dimensions) {
  std::array<double, 2> mean{};
  for (std::size_t i = 0; i < rigid_end_; ++i) {
    const double* point = &points[dimensions * anchors_[i].landmark];
    mean += (1 / static_cast<double>(rigid_end_)) * std::array{point[0], point[1]};
  }
  step_ = mean - position_;
  position_ = mean;
}

std::array<double, 2> LandmarkFlow::shift_of(std::size_t index) const {
  return points_[anchors_[index].landmark].moved_by(motion_) + anchors_[index].own_motion;
}

void LandmarkFlow::fit_head_motion() {
  Mat6 normal{};
  Motion pull{};
  for (std::size_t i = 0; i < rigid_end_; ++i) {
    const FlowWindow& window = windows_[i];
    const FlowMismatch mismatch = compare(picture_, window, shift_of(i));
    const double weight = 1 / (rigid_tolerance * window.variance + mismatch.squares);
    const auto [x, y, depth] = points_[anchors_[i].landmark];
    const Motion across{1, 0, x, -y, depth, 0}, down{0, 1, y, x, 0, depth};
    normal += outer(across, weight * (window.xx * across + window.xy * down)) +
              outer(down, weight * (window.xy * across + window.yy * down));
    pull += weight * (mismatch.x * across + mismatch.y * down);
  }
  motion_ += gram(whitener(plus_diagonal(normal, 0.1))) * pull;
}

void LandmarkFlow::fit_own_motion(std::size_t index) {
  const FlowWindow& window = windows_[index];
  const FlowMismatch mismatch = compare(picture_, window, shift_of(index));
  // Along an edge a window cannot see motion, and this holds it to the head's.
  const double hold = 0.02 * window.variance;
  auto& own = anchors_[index].own_motion;
  const double xx = window.xx + hold, yy = window.yy + hold;
  const double x = mismatch.x - hold * own[0], y = mismatch.y - hold * own[1];
  own += (1 / (xx * yy - window.xy * window.xy)) *
         std::array{yy * x - window.xy * y, xx * y - window.xy * x};
}

bool LandmarkFlow::explains(std::size_t first, std::size_t last, double tolerance,
                            std::size_t exceptions) const {
  std::size_t failures = 0;
  for (std::size_t i = first; i < last; ++i) {
    const std::array shift = shift_of(i);
    if (!(dot(shift, shift) < farthest_shift * farthest_shift)) return false;
    if (compare(picture_, windows_[i], shift).squares > tolerance * windows_[i].variance)
      ++failures;
  }
  return failures <= exceptions;
}

bool LandmarkFlow::follow(const ImageView& image, std::span<double> out) {
  require_size(out.size(), 2 * size(), "out");
  if (!started_) return false;
  resampler_.affine(image, view_, side, picture_);
  const Motion before = motion_;
  motion_ += velocity_;
  for (int round = 0; round < head_rounds; ++round) fit_head_motion();
  velocity_ = motion_ - before;
  for (std::size_t i = rigid_end_; i < flexible_end_; ++i) {
    for (int round = 0; round < own_rounds; ++round) fit_own_motion(i);
  }
  started_ =
      explains(0, rigid_end_, rigid_tolerance, rigid_end_ / 4) &&
      explains(rigid_end_, flexible_end_, flexible_tolerance, (flexible_end_ - rigid_end_) / 3) &&
      explains(flexible_end_, anchors_.size(), watched_tolerance, 0);
  if (!started_) return false;

  constexpr double per_square = half_side * half_side / (flexible_reach * flexible_reach);
  for (std::size_t i = 0; i < size(); ++i) {
    const Point& point = points_[i];
    std::array<double, 2> own{};
    double total = 0;
    for (std::size_t k = rigid_end_; k < flexible_end_; ++k) {
      const Point& anchor = points_[anchors_[k].landmark];
      const double dx = point.x - anchor.x, dy = point.y - anchor.y;
      const double nearness = std::max(1 - (dx * dx + dy * dy) * per_square, 0.0);
      own += nearness * nearness * anchors_[k].own_motion;
      total += nearness * nearness;
    }
    const std::array shift = point.moved_by(motion_) + (1 / std::max(total, 1.0)) * own;
    const double x = point.x * half_side + centre + shift[0];
    const double y = point.y * half_side + centre + shift[1];
    out[2 * i] = view_[0] * x + view_[1] * y + view_[2];
    out[2 * i + 1] = view_[3] * x + view_[4] * y + view_[5];
  }
  note_position(out, 2);
  return true;
}

}  // namespace facsfast
