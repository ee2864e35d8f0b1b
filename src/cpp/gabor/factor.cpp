#include "gabor/factor.hpp"

#include <cmath>

#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {
namespace {

// The distance at which an axis repeats beyond its borders; 0 if it does not.
std::ptrdiff_t period(Border border, std::size_t size) {
  if (border == Border::symmetric) return signed_size(2 * size);
  if (border == Border::reflect) return size > 1 ? signed_size(2 * size - 2) : 1;
  return border == Border::wrap ? signed_size(size) : 0;
}

}  // namespace

Factor gaussian_wave(double variance, double radians_per_pixel, std::size_t radius) {
  Factor taps(radius + 1);
  for (std::size_t t = 0; t <= radius; ++t) {
    const auto x = static_cast<double>(t);
    taps[t] = std::polar(std::exp(-x * x / (2 * variance)), radians_per_pixel * x);
  }
  return taps;
}

double sum_of(const Factor& factor) {
  double sum = -factor[0].real();
  for (const std::complex<double> tap : factor) sum += 2 * tap.real();
  return sum;
}

std::vector<std::complex<double>> both_sides(const Factor& factor) {
  std::vector<std::complex<double>> taps;
  taps.reserve(2 * factor.size() - 1);
  for (std::size_t t = factor.size() - 1; t > 0; --t) taps.push_back(std::conj(factor[t]));
  taps.insert(taps.end(), factor.begin(), factor.end());
  return taps;
}

Folding::Folding(Border border, std::size_t size)
    : period_(period(border, size)),
      farthest_(period_ > 0 ? static_cast<std::size_t>(period_ / 2) : size) {}

std::ptrdiff_t Folding::place(std::ptrdiff_t tap) const {
  const std::ptrdiff_t farthest = signed_size(farthest_);
  if (period_ == 0 || std::abs(tap) <= farthest) return std::clamp(tap, -farthest, farthest);
  const std::ptrdiff_t rest = tap % period_;
  return rest > farthest ? rest - period_ : rest < -farthest ? rest + period_ : rest;
}

Factor Folding::operator()(Factor factor) const {
  for (std::size_t t = farthest_ + 1; t < factor.size(); ++t) {
    const std::ptrdiff_t at = place(signed_size(t));
    if (at >= 0) factor[at] += factor[t];
    if (at <= 0) factor[-at] += std::conj(factor[t]);
  }
  factor.resize(radius(factor.size() - 1) + 1);
  return factor;
}

}  // namespace facsfast::gabor
