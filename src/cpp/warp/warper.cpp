#include <algorithm>
#include <cmath>
#include <utility>

#include "facsfast/warp.hpp"
#include "kernels/finite.hpp"
#include "kernels/project.hpp"
#include "kernels/resample.hpp"
#include "runtime/checks.hpp"
#include "warp/rays.hpp"

namespace facsfast {
namespace {

bool inside(const ImageView& image, float x, float y) {
  return x >= -0.5F && y >= -0.5F && x <= static_cast<float>(image.columns) - 0.5F &&
         y <= static_cast<float>(image.rows) - 0.5F;
}

std::array<float, 12> projection_matrix(const Pose& pose, const Camera& camera) {
  std::array<float, 12> matrix{};
  for (std::size_t column = 0; column < 4; ++column) {
    const auto entry = [&](std::size_t row) {
      return column < 3 ? pose.rotation[3 * row + column] : pose.translation[row];
    };
    matrix[column] = static_cast<float>(camera.fx * entry(0) + camera.cx * entry(2));
    matrix[4 + column] = static_cast<float>(camera.fy * entry(1) + camera.cy * entry(2));
    matrix[8 + column] = static_cast<float>(entry(2));
  }
  return matrix;
}

}  // namespace

Warper::Warper(const FrontalWarp& warp)
    : warp_(&warp),
      resampler_(0, 24 * warp.crop_.rows * warp.crop_.columns),
      moves_(warp.head_.rigid_points().size()),
      projected_(3 * warp.plane_),
      covered_(warp.node_rows_ * warp.node_columns_),
      xs_(warp.crop_.rows * warp.crop_.columns),
      ys_(xs_.size()),
      line_(2 * (warp.node_columns_ * warp.spacing_ + padded<float>(1))),
      blend_(xs_.size()),
      masked_(xs_.size()) {}

bool Warper::place(const Pose& pose, const Camera& camera, std::span<const double> shape,
                   std::span<const double> points_2d) {
  const std::span generic = warp_->head_.rigid_points();
  const std::size_t anchors = generic.size() / 3, plane = warp_->plane_;
  require_size(shape.size(), generic.size(), "shape");
  require_finite(shape, "shape");
  if (!points_2d.empty()) require_size(points_2d.size(), 2 * anchors, "points_2d");
  pose_ = pose;
  camera_ = camera;
  traced_ = false;
  for (std::size_t i = 0; i < anchors; ++i) {
    Vec3 point = point_at(shape, i);
    if (!points_2d.empty() && seen(points_2d, i)) {
      point = ray_through(points_2d, i, pose, camera).nearest_to(point);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      moves_[3 * i + axis] = static_cast<float>(point[axis] - generic[3 * i + axis]);
    }
  }
  active<ProjectKernels>().deform_and_project(
      warp_->generic_.data(), warp_->influence_.data(), moves_.data(), anchors, plane,
      projection_matrix(pose, camera).data(), projected_.data());
  return active<FiniteKernels>().floats(projected_.data(), projected_.size()) &&
         active<ResampleKernels>().extent(projected_.data() + 2 * plane, plane).low > 0;
}

void Warper::sample(const ImageView& image, std::span<float> out) {
  const FrontalWarp& warp = *warp_;
  const auto enlarge = [&](std::size_t first, AlignedVector<float>& positions) {
    active<ResampleKernels>().enlarge(projected_.data() + first, warp.node_columns_, warp.spacing_,
                                      warp.crop_.rows, warp.crop_.columns, line_.data(),
                                      positions.data());
  };
  enlarge(0, xs_);
  enlarge(warp.plane_, ys_);
  resampler_.remap(image, xs_, ys_, shrink(), out);
}

double Warper::shrink() const {
  return std::abs(std::max(camera_.fx, camera_.fy) / pose_.translation[2] *
                  warp_->head_.eye_distance() / warp_->crop_.eye_distance);
}

// Walks from each node towards the camera, over the head's surface as a field of depths.
void Warper::trace_occlusion() {
  if (std::exchange(traced_, true)) return;
  const FrontalWarp& warp = *warp_;
  const float* depths = warp.generic_.data() + 2 * warp.plane_;
  const auto rows = static_cast<std::ptrdiff_t>(warp.node_rows_);
  const auto columns = static_cast<std::ptrdiff_t>(warp.node_columns_);
  const double cell = warp.generic_[1] - warp.generic_[0];
  const auto [nearest, farthest] = active<ResampleKernels>().extent(depths, covered_.size());
  const Vec3 eye = camera_position(pose_);
  const double lateral = std::max({std::abs(eye[0]), std::abs(eye[1]), 1e-9 * std::abs(eye[2])});
  const double right = eye[0] / lateral, down = eye[1] / lateral, away = eye[2] / lateral * cell;

  std::ranges::fill(covered_, away < 0 ? 0.0F : 1.0F);
  if (!(away < 0)) return;
  // Every node takes the same steps, so each step compares the field with a shifted copy.
  for (std::ptrdiff_t step = 1; step < std::max(rows, columns); ++step) {
    const auto rise = static_cast<float>(static_cast<double>(step) * away);
    if (farthest + rise < nearest) break;
    const std::ptrdiff_t dx = std::lround(static_cast<double>(step) * right);
    const std::ptrdiff_t dy = std::lround(static_cast<double>(step) * down);
    for (std::ptrdiff_t row = std::max(-dy, {}); row < std::min(rows, rows - dy); ++row) {
      const float* own = depths + row * columns;
      const float* other = depths + (row + dy) * columns;
      float* covered = covered_.data() + row * columns;
      for (std::ptrdiff_t i = std::max(-dx, {}); i < std::min(columns, columns - dx); ++i) {
        covered[i] = other[i + dx] < own[i] + rise ? 1.0F : covered[i];
      }
    }
  }
}

void Warper::mark_hidden(const ImageView& image, std::span<std::uint8_t> out, std::size_t spacing,
                         const ImageView* mask) {
  const Crop& crop = warp_->crop_;
  require(spacing > 0, "spacing must be positive");
  const std::size_t rows = (crop.rows - 1) / spacing + 1,
                    columns = (crop.columns - 1) / spacing + 1;
  require_size(out.size(), rows * columns, "hidden");
  trace_occlusion();
  active<ResampleKernels>().enlarge(covered_.data(), warp_->node_columns_, warp_->spacing_,
                                    warp_->crop_.rows, warp_->crop_.columns, line_.data(),
                                    blend_.data());
  if (mask != nullptr) {
    // The mask is smoothed as the image was, so that it reaches as far as the cover's grey does.
    resampler_.remap(*mask, xs_, ys_, static_cast<double>(spacing) * shrink(), masked_);
    for (std::size_t i = 0; i < blend_.size(); ++i) blend_[i] += masked_[i] != 0 ? 1.0F : 0.0F;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t i = spacing * (row * crop.columns + column);
      out[row * columns + column] = blend_[i] > 0.5F || !inside(image, xs_[i], ys_[i]) ? 1 : 0;
    }
  }
}

double Warper::visible_share(const ImageView& image) {
  trace_occlusion();
  std::size_t visible = 0;
  for (std::size_t i = 0; i < covered_.size(); ++i) {
    if (covered_[i] == 0 && inside(image, projected_[i], projected_[warp_->plane_ + i])) ++visible;
  }
  return static_cast<double>(visible) / static_cast<double>(covered_.size());
}

void Warper::displacements(std::span<const double> landmarks, std::span<float> out) const {
  const std::size_t count = warp_->head_.size(), plane = warp_->plane_;
  require_size(landmarks.size(), 2 * count, "landmarks");
  require_size(out.size(), 2 * count, "out");
  // Inverts how a step along the head's own x and y moves the image, at the head's origin.
  const auto& r = pose_.rotation;
  const auto& t = pose_.translation;
  const double a = r[0] - t[0] / t[2] * r[6], b = r[1] - t[0] / t[2] * r[7];
  const double c = r[3] - t[1] / t[2] * r[6], d = r[4] - t[1] / t[2] * r[7];
  const double determinant = std::max(a * d - b * c, 0.3);  // a profile would blow noise up
  const double x_scale = 1 / (camera_.fx * determinant), y_scale = 1 / (camera_.fy * determinant);
  const float* expected = projected_.data() + covered_.size();
  for (std::size_t i = 0; i < count; ++i) {
    const double depth = expected[2 * plane + i];
    const double x = (landmarks[2 * i] - expected[i]) * depth * x_scale;
    const double y = (landmarks[2 * i + 1] - expected[plane + i]) * depth * y_scale;
    out[2 * i] = static_cast<float>(d * x - b * y);
    out[2 * i + 1] = static_cast<float>(a * y - c * x);
  }
}

}  // namespace facsfast
