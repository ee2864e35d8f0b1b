// Gabor energy: the amplitude of an image's response to a bank of complex Gabor filters
// (Bartlett et al. 2001, sections 2 and 5.2).
//
//   kernel(y, x) = g(y) g(x) [exp(2 pi i (x cos a + y sin a) / wavelength) - c]
//   energy       = |kernel * image|
//
// x counts columns to the right and y rows downwards; a = pi * orientation / orientations. g is a
// Gaussian of deviation envelope * wavelength, cut at three deviations (rounded up to a pixel) and
// summing to 1. c makes the kernel sum to 0. Beyond its borders the image is mirrored, edge pixel
// included, as often as the kernel needs. Images are row-major, finite and within +-1e36.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace facsfast {

// Both methods compute the same convolution. `automatic` takes the cheaper for each wavelength.
enum class GaborMethod { automatic, fft, separable };

struct GaborSettings {
  std::size_t rows = 0, columns = 0;  // 1 to 65,536 each
  std::vector<double> wavelengths;    // pixels per cycle, at least 2; 1 to 256 of them
  std::size_t orientations = 8;       // 1 to 256, spread over half a turn
  std::size_t stride = 1;             // keeps pixels 0, stride, ... of both axes; 1 to 65,536
  double envelope = 0.5;  // in wavelengths, at least 0.1; must come to 0.5 to 512 pixels
  GaborMethod method = GaborMethod::automatic;
};

// An immutable plan: cheap to copy, and safe to use from many threads at once.
// Everything here throws std::invalid_argument on bad input.
class GaborBank {
 public:
  explicit GaborBank(GaborSettings settings);

  const GaborSettings& settings() const;
  std::size_t output_rows() const;
  std::size_t output_columns() const;
  std::size_t output_size() const;   // scales * orientations * output_rows * output_columns
  std::size_t scratch_size() const;  // floats; bounded by the kernels' size, not the image's

  // The method that the plan took for one wavelength; never `automatic`.
  GaborMethod method(std::size_t scale) const;

  // The kernel is a centred, row-major square with an odd side.
  std::size_t kernel_side(std::size_t scale) const;
  std::vector<std::complex<double>> kernel(std::size_t scale, std::size_t orientation) const;

  // One image, on the calling thread, with no allocation. `out` is (scales, orientations,
  // output_rows, output_columns). `scratch` holds at least scratch_size() floats, of any value,
  // and is aligned as an AlignedVector is. The three must not overlap.
  void energy(std::span<const float> image, std::span<float> out, std::span<float> scratch) const;

  // One or more images laid end to end, on several threads, with the same results.
  void energy(std::span<const float> images, std::span<float> out) const;
  // The limit of 1e36 applies to each pixel's difference from the image's central one.
  void energy(std::span<const double> images, std::span<float> out) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace facsfast
