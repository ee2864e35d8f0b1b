#include "gabor/single_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

// The envelope is exp(-(xx x^2 + 2 xy x y + yy y^2) / 2).
struct Envelope {
  explicit Envelope(const GaborFilter& filter) {
    const double c = std::cos(filter.angle), s = std::sin(filter.angle);
    const double along = filter.variance_along, across = filter.variance_across;
    xx = c * c / along + s * s / across, yy = s * s / along + c * c / across;
    xy = c * s * (1 / along - 1 / across);
    x_variance = c * c * along + s * s * across, y_variance = s * s * along + c * c * across;
  }

  double xx, xy, yy;
  double x_variance, y_variance;  // of its outline seen along each axis
};

}  // namespace

SingleKernel::SingleKernel(const GaborFilter& filter, const GaborImage& image) {
  // Weights under 2^-52, in all and relative to the largest, add nothing but subnormal numbers.
  const double depth = std::log(0x1p52 * std::max(1.0, std::abs(filter.gain)));
  const auto trimmed = [&](std::size_t radius, double variance) {
    return static_cast<std::size_t>(
        std::min(static_cast<double>(radius), std::sqrt(2 * depth * variance)));
  };
  const Envelope envelope(filter);
  const std::size_t rows = trimmed(filter.row_radius, envelope.y_variance);
  const std::size_t columns = trimmed(filter.column_radius, envelope.x_variance);
  const bool splits = std::abs(envelope.xy) * static_cast<double>(rows * columns) < 1e-14;
  down_ = gaussian_wave(splits ? 1 / envelope.yy : endless,
                        filter.radians_per_pixel * std::sin(filter.angle), rows);
  across_ = gaussian_wave(splits ? 1 / envelope.xx : endless,
                          filter.radians_per_pixel * std::cos(filter.angle), columns);
  const Folding fold_down(image.border, image.rows), fold_across(image.border, image.columns);
  const Factor wave_down = splits ? Factor() : down_;
  const auto wave_across = splits ? Factor() : both_sides(across_);
  down_ = fold_down(std::move(down_)), across_ = fold_across(std::move(across_));
  if (splits) {
    sum_ = sum_of(down_) * sum_of(across_);
    return;
  }

  values_.resize((2 * row_radius() + 1) * (2 * column_radius() + 1));
  const std::ptrdiff_t reach = signed_size(columns);
  std::vector<std::ptrdiff_t> places;
  for (std::ptrdiff_t x = -reach; x <= reach; ++x) places.push_back(fold_across.place(x));
  // Half of the taps, each with its conjugate opposite. The least value along a row, taken apart,
  // keeps a thin envelope's exponent from being a small difference of large terms.
  for (std::ptrdiff_t y = 0; y <= signed_size(rows); ++y) {
    const auto down = static_cast<double>(y);
    const double ridge = -envelope.xy / envelope.xx * down;
    const double least = down * down / (2 * envelope.y_variance);
    const std::ptrdiff_t row = fold_down.place(y);
    for (std::ptrdiff_t x = y == 0 ? 0 : -reach; x <= reach; ++x) {
      const double distance = static_cast<double>(x) - ridge;
      const double exponent = least + envelope.xx * distance * distance / 2;
      if (exponent > depth) continue;
      const double weight = y == 0 && x == 0 ? 0.5 : std::exp(-exponent);
      const std::complex<double> tap = wave_down[y] * wave_across[x + reach] * weight;
      values_[index(row, places[x + reach])] += tap;
      values_[index(-row, -places[x + reach])] += std::conj(tap);
      sum_ += 2 * tap.real();
    }
  }
}

}  // namespace facsfast::gabor
