// One axis of a separable Gabor kernel, and the folding of kernels that are larger than the image.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <vector>

#include "facsfast/border.hpp"

namespace facsfast::gabor {

// Taps 0 ... radius. Tap -t is the conjugate of tap t.
using Factor = std::vector<std::complex<double>>;

// exp(-t^2 / 2 variance + i radians_per_pixel t)
Factor gaussian_wave(double variance, double radians_per_pixel, std::size_t radius);

// Of all the taps, on both sides.
double sum_of(const Factor& factor);

// Taps -radius ... radius.
std::vector<std::complex<double>> both_sides(const Factor& factor);

// Appends a tap as the kernels read it.
template <class T>
void append_tap(std::complex<double> tap, std::vector<T>& taps) {
  taps.push_back(static_cast<T>(tap.real()));
  taps.push_back(static_cast<T>(tap.imag()));
}

// Far beyond a border, many taps see the same pixel from every output. Adding them up, in double,
// bounds the work by the image's size, and keeps the result accurate where they nearly cancel.
class Folding {
 public:
  Folding(Border border, std::size_t size);

  std::size_t radius(std::size_t unfolded) const { return std::min(unfolded, farthest_); }
  // The tap that stands for `tap`. Opposite taps stay opposite.
  std::ptrdiff_t place(std::ptrdiff_t tap) const;
  Factor operator()(Factor factor) const;

 private:
  std::ptrdiff_t period_;
  std::size_t farthest_;
};

}  // namespace facsfast::gabor
