#include "gabor/filters.hpp"

#include <cmath>
#include <numbers>

namespace facsfast::gabor {
namespace {

constexpr double deviations_kept = 3;

template <class T>
double sum_of_both_sides(const std::vector<T>& taps) {
  double sum = -std::real(taps[0]);
  for (const T& tap : taps) sum += 2 * std::real(tap);
  return sum;
}

Factor both_sides(const Factor& half) {
  Factor taps;
  for (std::size_t t = half.size() - 1; t > 0; --t) taps.push_back(std::conj(half[t]));
  taps.insert(taps.end(), half.begin(), half.end());
  return taps;
}

// A mirrored axis repeats every 2 * size pixels, so taps that far apart see the same pixel. They
// nearly cancel, and adding them here, in double, keeps the faint result accurate.
Factor folded(const Factor& factor, std::size_t size) {
  Factor taps(factor.size());
  for (std::size_t t = 0; t < factor.size(); ++t) {
    const std::size_t place = t % (2 * size);
    if (place == 0 && t > 0) {
      taps[0] += 2 * factor[t].real();
    } else if (place <= size) {
      taps[place] += factor[t];
    } else {
      taps[2 * size - place] += std::conj(factor[t]);
    }
  }
  return taps;
}

}  // namespace

Filters::Filters(double wavelength, double envelope, const Layout& layout)
    : frequency_(2 * std::numbers::pi / wavelength), layout_(layout) {
  const double deviation = envelope * wavelength;
  envelope_.resize(static_cast<std::size_t>(std::ceil(deviations_kept * deviation)) + 1);
  for (std::size_t t = 0; t < envelope_.size(); ++t) {
    const double distance = static_cast<double>(t) / deviation;
    envelope_[t] = std::exp(-distance * distance / 2);
  }
  const double sum = sum_of_both_sides(envelope_);
  for (double& tap : envelope_) tap /= sum;
}

Factor Filters::horizontal_envelope() const { return folded(modulated(0), layout_.columns); }

Factor Filters::vertical(std::size_t orientation) const {
  return folded(modulated(frequency_ * std::sin(angle(orientation))), layout_.rows);
}

Factor Filters::horizontal(std::size_t orientation) const {
  return folded(modulated(frequency_ * std::cos(angle(orientation))), layout_.columns);
}

double Filters::mean_response(std::size_t orientation) const {
  return sum_of_both_sides(vertical(orientation)) * sum_of_both_sides(horizontal(orientation));
}

std::vector<std::complex<double>> Filters::kernel(std::size_t orientation) const {
  const Factor down = both_sides(modulated(frequency_ * std::sin(angle(orientation))));
  const Factor across = both_sides(modulated(frequency_ * std::cos(angle(orientation))));
  const Factor bare = both_sides(modulated(0));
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
  Factor taps(envelope_.size());
  for (std::size_t t = 0; t < taps.size(); ++t) {
    taps[t] = std::polar(envelope_[t], radians_per_pixel * static_cast<double>(t));
  }
  return taps;
}

double Filters::angle(std::size_t orientation) const {
  return std::numbers::pi * static_cast<double>(orientation) /
         static_cast<double>(layout_.orientations);
}

}  // namespace facsfast::gabor
