// A way to compute some of a bank's maps, one task at a time.
#pragma once

#include <cstddef>

#include "gabor/filters.hpp"
#include "gabor/tiling.hpp"
#include "kernels/gabor_staging.hpp"

namespace facsfast::gabor {

struct Frame {
  GaborImage image;
  float* out;
  double spread;  // of the pixels, from the least to the greatest
  double gain;    // a power of two that brings that near 1, so that squares stay in range

  double pixel(std::size_t row, std::size_t column) const {
    const std::size_t at = row * image.columns + column;
    return image.type == GaborImage::Type::float32 ? static_cast<const float*>(image.pixels)[at]
                                                   : static_cast<const double*>(image.pixels)[at];
  }

  // Takes away the pixel at a tile's centre. The filters ignore a constant, and without it rounding
  // errors follow the local contrast instead of the brightness.
  Levels levels(const Layout& layout, Range rows, Range columns) const {
    return {pixel((rows.first + rows.count / 2) * layout.stride,
                  (columns.first + columns.count / 2) * layout.stride),
            gain};
  }

  Maps maps(const Layout& layout, std::size_t scale, Range rows, Range columns) const {
    const std::size_t pitch = layout.output_columns, size = layout.output_rows * pitch;
    return {.corner = out + scale * layout.orientations * size + rows.first * pitch + columns.first,
            .rows = rows.count,
            .columns = columns.count,
            .orientations = layout.orientations,
            .row_step = pitch,
            .map_step = size,
            .restore = static_cast<float>(1 / gain)};
  }
};

class TiledFilter {
 public:
  virtual ~TiledFilter() = default;

  virtual std::size_t tasks() const = 0;
  virtual std::size_t scratch_size() const = 0;
  // `follows` says that the scratch is as the frame's previous task left it, which may save work.
  virtual void run(const Frame& frame, std::size_t task, bool follows, float* scratch) const = 0;
};

}  // namespace facsfast::gabor
