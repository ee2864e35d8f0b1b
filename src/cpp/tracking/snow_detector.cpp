#include <algorithm>
#include <cmath>

#include "facsfast/detectors.hpp"
#include "facsfast/image.hpp"
#include "kernels/detectors.hpp"
#include "kernels/normalize.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr std::size_t spare = padded<float>(1), reach = SnowWindow::reach;

std::size_t checked_side(std::size_t side) {
  require(side > 0 && side <= largest_image_side, "a picture's sides must be from 1 to 32,768");
  return side;
}

}  // namespace

SnowPicture::SnowPicture(std::size_t rows, std::size_t columns)
    : rows_(checked_side(rows)),
      columns_(checked_side(columns)),
      stride_(padded<float>(columns + 2 * reach) + spare),
      plane_((rows + 2 * reach + SnowWindow::rows_together) * stride_),
      scratch_((rows + 2 * SnowWindow::surround + 2) * stride_),
      codes_(2 * plane_) {}

void SnowPicture::encode(std::span<const float> picture) {
  constexpr std::size_t border = SnowWindow::surround;
  require_size(picture.size(), rows_ * columns_, "picture");
  require_finite(picture, "picture");
  const Moments moments =
      active<NormalizeKernels>().moments(picture.data(), picture.size(), {picture[0], 1, 0});
  require(std::isfinite(moments.variance), "the range of grey levels is too wide for float32");
  const auto mean = static_cast<float>(picture[0] + moments.mean);
  const auto gain = static_cast<float>(moments.variance > 0 ? 1 / std::sqrt(moments.variance) : 0);
  float* const bordered = &scratch_[2 * stride_];
  for (std::size_t y = 0; y < rows_ + 2 * border; ++y) {
    const float* from = &picture[(std::clamp(y, border, border + rows_ - 1) - border) * columns_];
    float* const row = bordered + y * stride_ + border;
    for (std::size_t x = 0; x < columns_; ++x) row[x] = (from[x] - mean) * gain;
    std::fill_n(row - border, border, row[0]);
    std::fill_n(row + columns_, border, row[columns_ - 1]);
  }
  active<DetectorKernels>().encode(bordered, {rows_, columns_, stride_, plane_}, scratch_.data(),
                                   &codes_[reach * stride_ + reach]);
}

SnowDetector::SnowDetector(std::size_t features)
    : weights_(features * SnowWindow::inputs + spare) {}

SnowDetector::SnowDetector(const NamedArrays& arrays) {
  const std::span weights = arrays.get<float>("snow/weights");
  require(!weights.empty() && weights.size() % SnowWindow::inputs == 0,
          "snow/weights must have the shape (features, 2, 13, 13, 8)");
  require(std::ranges::all_of(weights, [](float weight) { return std::abs(weight) < 1e6F; }),
          "snow/weights must be finite, and below a million");
  weights_.assign(weights.begin(), weights.end());
  weights_.resize(weights.size() + spare);
}

std::size_t SnowDetector::features() const { return weights_.size() / SnowWindow::inputs; }

void SnowDetector::respond(std::span<const float> picture, std::size_t columns,
                           std::span<float> out) const {
  const std::size_t area = picture.size(), rows = area / checked_side(columns);
  require_size(out.size(), features() * area, "out");
  SnowPicture codes(rows, columns);
  codes.encode(picture);
  const int threads = threads_for(features(), 10 * static_cast<double>(out.size()));
  parallel_for(features(), threads, [&](std::size_t feature, std::size_t) {
    respond(codes, feature, {0, 0, columns, rows}, out.subspan(feature * area, area));
  });
}

void SnowDetector::respond(const SnowPicture& picture, std::size_t feature, const PixelBox& box,
                           std::span<float> out) const {
  require(feature < features(), "the detector has no such feature");
  require(box.left < picture.columns_ && box.columns <= picture.columns_ - box.left &&
              box.top < picture.rows_ && box.rows <= picture.rows_ - box.top,
          "box must lie inside the picture");
  require_size(out.size(), box.rows * box.columns, "out");
  active<DetectorKernels>().sum_weights(picture.window_at(box.left, box.top),
                                        {box.rows, box.columns, picture.stride_, picture.plane_},
                                        &weights_[feature * SnowWindow::inputs], out.data());
}

}  // namespace facsfast
