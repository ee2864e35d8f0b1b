// The Gabor filters of one wavelength, as their one-dimensional factors.
//
// Orientations j and count - j have the same vertical factor and conjugate horizontal ones, so
// both methods work on such pairs, j = 1 ... count / 2. The vertical factor of orientation 0 is the
// bare envelope, which also gives the blur that removes every filter's mean response.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

// Taps 0 ... radius. Tap -t is the conjugate of tap t.
using Factor = std::vector<std::complex<double>>;

class Filters {
 public:
  Filters(double wavelength, double envelope, const Layout& layout);

  std::size_t radius() const { return envelope_.size() - 1; }
  std::size_t pairs() const { return layout_.orientations / 2; }

  // The factors as they act on the mirrored image: taps beyond its side are folded in.
  Factor horizontal_envelope() const;
  Factor vertical(std::size_t orientation) const;
  Factor horizontal(std::size_t orientation) const;

  // The sum of the kernel before its correction: c in facsfast/gabor.hpp.
  double mean_response(std::size_t orientation) const;

  std::vector<std::complex<double>> kernel(std::size_t orientation) const;

 private:
  Factor modulated(double radians_per_pixel) const;
  double angle(std::size_t orientation) const;

  double frequency_;  // radians per pixel
  Layout layout_;
  std::vector<double> envelope_;
};

}  // namespace facsfast::gabor
