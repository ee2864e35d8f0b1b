#include "facsfast/occlusion.hpp"

#include <algorithm>
#include <cmath>

#include "pipeline/stored.hpp"

namespace facsfast {
namespace {

constexpr double surroundings = 0.15;  // of the eye distance: a cover seldom ends at a zone's edge
constexpr float rise_of_cover = 1.3F, lowest_threshold = -0.65F, hysteresis = 0.45F;  // margins
constexpr float adaptation = 0.03F;                                                   // a frame

}  // namespace

OcclusionPlan::OcclusionPlan(const NamedArrays& arrays, const FrontalWarp& warp)
    : crop_(warp.crop()),
      rows_((crop_.rows - 1) / spacing + 1),
      columns_((crop_.columns - 1) / spacing + 1),
      face_(stored<float>(arrays, "occlusion/mean", rows_ * columns_),
            arrays.get<float>("occlusion/loadings"), arrays.get<float>("occlusion/variances")) {
  const std::span zones = arrays.get<double>("occlusion/zones");
  require_finite(zones, "occlusion/zones");
  require(zones.size() % 4 == 0 && zones.size() <= 4 * most_zones,
          "occlusion/zones must be at most 16 rows of four numbers");
  const double pixels = crop_.eye_distance / warp.head().eye_distance();
  const auto node = [&](double position, double origin, std::size_t count) {
    const double nearest = std::round((origin + position * pixels) / spacing);
    return static_cast<std::size_t>(std::clamp(nearest, 0.0, static_cast<double>(count - 1)));
  };
  for (std::size_t part = 0; part < zones.size() / 2; ++part) {
    const std::span zone = zones.subspan(part / 2 * 4, 4);  // top, bottom, inner, outer
    require(zone[0] <= zone[1] && zone[2] <= zone[3], "occlusion/zones has an inverted box");
    const double left = part % 2 == 0 ? -zone[3] : zone[2], right = left + zone[3] - zone[2];
    const auto box = [&](double margin) {
      return Box{node(zone[0] - margin, crop_.eye_row(), rows_),
                 node(zone[1] + margin, crop_.eye_row(), rows_) + 1,
                 node(left - margin, crop_.eye_column(), columns_),
                 node(right + margin, crop_.eye_column(), columns_) + 1};
    };
    if (part % 2 == 0 && zone[2] <= 0) undivided_ |= 1U << part;
    parts_.push_back(box(0));
    surroundings_.push_back(box(surroundings * warp.head().eye_distance()));
  }
}

bool CoverWatch::covered(float margin) {
  const float threshold = usual_ ? std::clamp(*usual_ + rise_of_cover, lowest_threshold, 0.0F) : 0;
  covered_ = margin > threshold - (covered_ ? hysteresis : 0);
  if (!covered_) usual_ = std::lerp(usual_.value_or(margin), margin, adaptation);
  return covered_;
}

FaceCompleter::FaceCompleter(const OcclusionPlan& plan)
    : plan_(&plan), completer_(plan.face_), hidden_(plan.face_.size()), nodes_(hidden_.size()) {}

void FaceCompleter::hide(Parts parts) {
  constexpr std::uint8_t hidden = 1, near_cover = 2, near_visible = 4;
  const auto mark = [&](const OcclusionPlan::Box& box, std::uint8_t flag) {
    for (std::size_t row = box.top; row < box.bottom; ++row) {
      for (std::size_t column = box.left; column < box.right; ++column) {
        hidden_[row * plan_->columns_ + column] |= flag;
      }
    }
  };
  // A guess must not be painted over a neighbour that shows: the nose lies next to the eyes.
  for (std::size_t part = 0; part < plan_->parts(); ++part) {
    const bool covered = (parts >> part & 1U) != 0;
    if (covered) mark(plan_->parts_[part], hidden);
    mark(plan_->surroundings_[part], covered ? near_cover : near_visible);
  }
  for (std::uint8_t& flags : hidden_) flags = (flags & hidden) != 0 || flags == near_cover ? 1 : 0;
}

double FaceCompleter::hidden_share(std::size_t part) const {
  const auto [top, bottom, left, right] = plan_->parts_.at(part);
  std::ptrdiff_t count = 0;
  for (std::size_t row = top; row < bottom; ++row) {
    count += std::ranges::count(
        std::span(hidden_).subspan(row * plan_->columns_ + left, right - left), 1);
  }
  return static_cast<double>(count) / static_cast<double>((bottom - top) * (right - left));
}

void FaceCompleter::complete(std::span<float> face) {
  constexpr std::size_t spacing = OcclusionPlan::spacing;
  const Crop& crop = plan_->crop_;
  const std::size_t rows = plan_->rows_, columns = plan_->columns_;
  double sum = 0, squares = 0, seen = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0, at = row * columns; column < columns; ++column, ++at) {
      nodes_[at] = face[spacing * (row * crop.columns + column)];
      const double value = hidden_[at] != 0 ? 0 : nodes_[at];
      sum += value;
      squares += value * value;
      seen += hidden_[at] != 0 ? 0 : 1;
    }
  }
  const double mean = sum / seen, variance = squares / seen - mean * mean;
  if (!(variance > 1e-12 * mean * mean + 1e-30)) return;  // nothing shows, or all of it is flat
  const auto origin = static_cast<float>(mean), scale = static_cast<float>(std::sqrt(variance));
  const float gain = 1 / scale;
  for (float& value : nodes_) value = (value - origin) * gain;
  completer_.complete(nodes_, hidden_);

  // Each hidden node paints the pixels up to its neighbours, by bilinear interpolation.
  const auto paint = [&](std::size_t row, std::size_t column) {
    for (std::size_t y = row - (row > 0 ? 1 : 0); y < std::min(row + 2, crop.rows); ++y) {
      const float* const above = &nodes_[y / spacing * columns];
      const float* const below = &nodes_[std::min((y + 1) / spacing, rows - 1) * columns];
      for (std::size_t x = column - (column > 0 ? 1 : 0); x < std::min(column + 2, crop.columns);
           ++x) {
        const std::size_t left = x / spacing, right = std::min((x + 1) / spacing, columns - 1);
        face[y * crop.columns + x] =
            origin + scale / 4 * (above[left] + above[right] + below[left] + below[right]);
      }
    }
  };
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      if (hidden_[row * columns + column] != 0) paint(row * spacing, column * spacing);
    }
  }
}

}  // namespace facsfast
