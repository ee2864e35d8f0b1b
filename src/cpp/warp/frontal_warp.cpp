#include <algorithm>
#include <cmath>
#include <utility>

#include "facsfast/rbf.hpp"
#include "facsfast/warp.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double nodes_between_eyes = 12;  // about 5 mm apart, which resolves the nose
// Shares of the eye distance. The second averages a landmark's jitter with its neighbours'.
constexpr double surface_smoothing = 0.02, anchor_smoothing = 0.1;

// The depth of the head's front surface at each (x, y).
std::vector<double> surface_depths(const Head& head, std::span<const double> positions) {
  // The fit is cubic in the number of points, and a dense mesh adds no detail that nodes can hold.
  const std::size_t step = head.size() / 1000 + 1;
  std::vector<double> plan, depths;
  for (std::size_t i = 0; i < head.size(); i += step) {
    plan.insert(plan.end(), {head.points()[3 * i], head.points()[3 * i + 1]});
    depths.push_back(head.points()[3 * i + 2]);
  }
  RbfSettings settings;
  settings.basis = RbfBasis::linear;
  settings.smoothing = surface_smoothing * head.eye_distance();
  std::vector<double> result(positions.size() / 2);
  Rbf(plan, 2, depths, settings).evaluate(positions, result);
  return result;
}

// points x rigid: how far each point moves when one rigid point moves by 1.
std::vector<double> influences(const Head& head, std::span<const double> points) {
  const std::size_t anchors = head.rigid().size();
  std::vector<double> identity(anchors * anchors), result(points.size() / 3 * anchors);
  for (std::size_t i = 0; i < anchors; ++i) identity[i * anchors + i] = 1;
  RbfSettings settings;
  settings.basis = RbfBasis::linear;
  settings.smoothing = anchor_smoothing * head.eye_distance();
  Rbf(head.rigid_points(), 3, identity, settings).evaluate(points, result);
  return result;
}

}  // namespace

Crop checked(Crop crop) {
  constexpr std::size_t largest_side = 1024;
  require(crop.rows >= 1 && crop.columns >= 1 && crop.rows <= largest_side &&
              crop.columns <= largest_side,
          "the crop's shape must be from 1 to 1,024 pixels a side");
  require(crop.eye_distance >= 1 && crop.eye_distance <= 4096,
          "the crop's eye_distance must be from 1 to 4,096 pixels");
  require(std::abs(crop.eye_height) <= 10, "the crop's eye_height must be from -10 to 10");
  return crop;
}

FrontalWarp::FrontalWarp(Head head, Crop crop)
    : head_(std::move(head)),
      crop_(checked(crop)),
      spacing_(static_cast<std::size_t>(
          std::max(2.0, std::round(crop.eye_distance / nodes_between_eyes)))),
      node_rows_((crop.rows - 1) / spacing_ + 2),
      node_columns_((crop.columns - 1) / spacing_ + 2),
      plane_(padded<float>(node_rows_ * node_columns_ + head_.size())) {
  require(plane_ * head_.rigid().size() <= 20'000'000,
          "the crop is too large for its eye_distance, or the head has too many rigid points");
  const double unit = head_.eye_distance() / crop.eye_distance;
  std::vector<double> plan;
  for (std::size_t row = 0; row < node_rows_; ++row) {
    for (std::size_t column = 0; column < node_columns_; ++column) {
      plan.push_back((static_cast<double>(column * spacing_) - crop.eye_column()) * unit);
      plan.push_back((static_cast<double>(row * spacing_) - crop.eye_row()) * unit);
    }
  }
  const std::vector<double> depths = surface_depths(head_, plan);
  std::vector<double> points;
  for (std::size_t i = 0; i < depths.size(); ++i) {
    points.insert(points.end(), {plan[2 * i], plan[2 * i + 1], depths[i]});
  }
  points.insert(points.end(), head_.points().begin(), head_.points().end());
  points.resize(3 * plane_);

  const auto transposed = [&](const std::vector<double>& table) {
    const std::size_t width = table.size() / plane_;
    AlignedVector<float> planes(table.size());
    for (std::size_t i = 0; i < table.size(); ++i) {
      planes[i % width * plane_ + i / width] = static_cast<float>(table[i]);
    }
    return planes;
  };
  generic_ = transposed(points);
  influence_ = transposed(influences(head_, points));
}

}  // namespace facsfast
