#include "gabor/filters.hpp"

#include <cmath>
#include <numbers>

namespace facsfast::gabor {

constexpr double deviations_kept = 3;

Filters::Filters(double wavelength, double envelope, const Layout& layout)
    : wavelength_(wavelength),
      deviation_(envelope * wavelength),
      radius_(static_cast<std::size_t>(std::ceil(deviations_kept * deviation_))),
      orientations_(layout.orientations),
      envelope_sum_(sum_of(gaussian_wave(deviation_ * deviation_, 0, radius_))),
      down_(Border::symmetric, layout.rows),
      across_(Border::symmetric, layout.columns) {}

Factor Filters::vertical(std::size_t orientation) const {
  return down_(modulated(wave(orientation).imag()));
}

Factor Filters::horizontal(std::size_t orientation) const {
  return across_(modulated(wave(orientation).real()));
}

double Filters::mean_response(std::size_t orientation) const {
  return sum_of(vertical(orientation)) * sum_of(horizontal(orientation));
}

std::vector<std::complex<double>> Filters::kernel(std::size_t orientation) const {
  const std::complex<double> carrier =
      2 * orientation > orientations_ ? -wave(orientation) : wave(orientation);
  const auto down = both_sides(modulated(carrier.imag()));
  const auto across = both_sides(modulated(carrier.real()));
  const auto bare = both_sides(modulated(0));
  const double mean = mean_response(orientation);
  std::vector<std::complex<double>> values;
  values.reserve(down.size() * across.size());
  for (std::size_t y = 0; y < down.size(); ++y) {
    for (std::size_t x = 0; x < across.size(); ++x) {
      values.push_back(down[y] * across[x] - mean * bare[y] * bare[x]);
    }
  }
  return values;
}

Factor Filters::modulated(double radians_per_pixel) const {
  Factor taps = gaussian_wave(deviation_ * deviation_, radians_per_pixel, radius_);
  for (std::complex<double>& tap : taps) tap /= envelope_sum_;
  return taps;
}

std::complex<double> Filters::wave(std::size_t orientation) const {
  if (orientation == orientations_) return 0;
  if (2 * orientation > orientations_) return std::conj(wave(orientations_ - orientation));
  const double half_turns = static_cast<double>(orientation) / static_cast<double>(orientations_);
  return std::polar(2 * std::numbers::pi / wavelength_, std::numbers::pi * half_turns);
}

}  // namespace facsfast::gabor
