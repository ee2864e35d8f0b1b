// Views of the caller's pixels, and sampling from them without aliasing.
//
// Image coordinates are (x, y) = (column, row), with the centre of the first pixel at (0, 0).
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "facsfast/aligned.hpp"

namespace facsfast {

constexpr std::size_t largest_image_side = 32768;

enum class PixelType { uint8, float32 };

// Strides count elements and may be negative, so a rotated frame or BGR needs no copy.
struct ImageView {
  const void* data = nullptr;
  PixelType type = PixelType::uint8;
  std::size_t rows = 0, columns = 0;
  std::size_t channels = 1;  // 1, or 3 for red, green and blue
  std::ptrdiff_t row_stride = 0, column_stride = 1, channel_stride = 1;
};

// Maps output pixel (x, y) to image position (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
using Affine = std::array<double, 6>;

// Samples an image's grey level (BT.601) bilinearly, repeating the edge beyond its border.
// It reads only the region sampled, and owns the scratch memory, so it serves one thread.
class Resampler {
 public:
  // For outputs of up to `pixels`. The region is held in `region_pixels` (0: enough for any
  // rotation of such an output); one that does not fit is held at a lower resolution.
  explicit Resampler(std::size_t pixels, std::size_t region_pixels = 0);

  // out[i] = image(xs[i], ys[i]). `shrink` is the number of image pixels to an output pixel;
  // above 1, the image is first smoothed by a triangle of that half-width.
  // Throws std::invalid_argument if the region holds NaN or infinity.
  void remap(const ImageView& image, std::span<const float> xs, std::span<const float> ys,
             double shrink, std::span<float> out);

  void affine(const ImageView& image, const Affine& map, std::size_t columns, std::span<float> out);

 private:
  AlignedVector<float> region_, run_, line_, xs_, ys_;
};

// Resampler::remap for one call, with positions anywhere in the image.
void remap(const ImageView& image, std::span<const float> xs, std::span<const float> ys,
           double shrink, std::span<float> out);

// Cuts the small colour picture that a landmark network takes straight from a decoder's planes,
// so that the frame is never converted as a whole.
class ColourCropper {
 public:
  explicit ColourCropper(std::size_t side);

  // `planes` are Y, U, V or R, G, B; the last two may be halved along either axis. `map` refers to
  // the first. `mix` is a 3 x 4 matrix from (plane 0, 1, 2, one) to `out`, which is side x side
  // x 3.
  void crop(const std::array<ImageView, 3>& planes, const Affine& map,
            std::span<const float, 12> mix, std::span<float> out);

  std::size_t side() const { return side_; }

 private:
  std::size_t side_;
  Resampler resampler_;
  AlignedVector<float> samples_;
};

}  // namespace facsfast
