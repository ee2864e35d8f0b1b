// The Gabor filters of one wavelength of a bank, as their one-dimensional factors.
//
// Conjugating a kernel does not change its energy. So orientations j and count - j are taken to
// have the same horizontal factor and conjugate vertical ones, and both methods work on such pairs.
// The bare envelope gives the blur that removes every filter's mean response.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "gabor/factor.hpp"

namespace facsfast::gabor {

struct Layout {
  std::size_t rows, columns, stride;
  std::size_t output_rows, output_columns, orientations;
};

class Filters {
 public:
  Filters(double wavelength, double envelope, const Layout& layout);

  std::size_t radius() const { return radius_; }

  // The factors as they act on the mirrored image: taps beyond its side are folded in.
  // `orientation` may be one past the last, for the bare envelope.
  Factor vertical(std::size_t orientation) const;
  Factor horizontal(std::size_t orientation) const;
  std::size_t vertical_radius() const { return down_.radius(radius_); }
  std::size_t horizontal_radius() const { return across_.radius(radius_); }

  // The sum of the kernel before its correction: c in facsfast/gabor.hpp.
  double mean_response(std::size_t orientation) const;

  std::vector<std::complex<double>> kernel(std::size_t orientation) const;

 private:
  Factor modulated(double radians_per_pixel) const;
  // Radians per pixel across and down, with the former not negative.
  std::complex<double> wave(std::size_t orientation) const;

  double wavelength_, deviation_;
  std::size_t radius_, orientations_;
  double envelope_sum_;
  Folding down_, across_;
};

}  // namespace facsfast::gabor
