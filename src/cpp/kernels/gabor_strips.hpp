// Reading pixels and writing maps, for both Gabor kernels. Only kernel source files include it.
//
// A strip is a few rows held column by column, one row to a lane. A horizontal filter on it needs
// only aligned loads, at any stride.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/gabor_tile.hpp"
#include "kernels/simd.hpp"
#include "kernels/transpose.hpp"

namespace facsfast::gabor {
inline namespace FACSFAST_TARGET {

using simd::Floats;
constexpr std::size_t lanes = Floats::size;

inline std::ptrdiff_t signed_size(std::size_t size) { return static_cast<std::ptrdiff_t>(size); }

// The pixel seen at any position of an axis that is mirrored without end: ... 1 0 | 0 1 ...
inline std::size_t mirrored(std::ptrdiff_t position, std::size_t size) {
  auto index = static_cast<std::size_t>(position < 0 ? -1 - position : position);
  if (index >= 2 * size) index %= 2 * size;
  return index < size ? index : 2 * size - 1 - index;
}

// The positions along one axis that lie under the kernels of a range of outputs. The mirror image
// of each one outside the image is among those inside.
struct Reach {
  Reach(Range outputs, std::size_t stride, std::size_t radius, std::size_t size)
      : start(signed_size(outputs.first * stride) - signed_size(radius)),
        length((outputs.count - 1) * stride + 2 * radius + 1),
        first(start < 0 ? 0 : static_cast<std::size_t>(start)),
        count(std::min(size, static_cast<std::size_t>(start + signed_size(length))) - first) {}

  std::ptrdiff_t start;  // all the positions
  std::size_t length;
  std::size_t first, count;  // those inside the image
};

// Calls body(position, its mirror image) for each position outside the image. Both count from the
// start of the reach.
template <class Body>
[[gnu::always_inline]] inline void for_each_reflection(Reach reach, std::size_t size,
                                                       const Body& body) {
  const std::size_t margin = reach.first - reach.start;
  const auto reflect = [&](std::size_t x) {
    body(x, mirrored(reach.start + signed_size(x), size) - reach.start);
  };
  for (std::size_t x = 0; x < margin; ++x) reflect(x);
  for (std::size_t x = margin + reach.count; x < reach.length; ++x) reflect(x);
}

// Reads pixels less the one at the tile's centre. The filters ignore a constant, and without it
// rounding errors follow the local contrast instead of the brightness.
class PixelReader {
 public:
  explicit PixelReader(const Tile& tile) : gain_(tile.frame.gain) {
    const std::size_t row = (tile.rows.first + tile.rows.count / 2) * tile.layout.stride;
    const std::size_t column = (tile.columns.first + tile.columns.count / 2) * tile.layout.stride;
    centre_ = tile.frame.image[row * tile.layout.columns + column];
  }

  [[gnu::always_inline]] Floats operator()(const float* pixels, std::size_t count) const {
    return (simd::load_first(pixels, count, centre_) - centre_) * gain_;
  }

 private:
  float gain_, centre_;
};

[[gnu::always_inline]] inline Floats amplitude(Floats real, Floats imaginary) {
  return xsimd::sqrt(xsimd::fma(real, real, imaginary * imaginary));
}

// Writes a strip of amplitudes, which starts at the tile's row `row`, into one map. Its columns are
// `step` floats apart.
inline void write_strip(const float* strip, std::size_t step, const Tile& tile, std::size_t row,
                        std::size_t scale, std::size_t orientation) {
  const std::size_t pitch = tile.layout.output_columns, columns = tile.columns.count;
  const std::size_t map = scale * tile.layout.orientations + orientation;
  float* out = tile.frame.out + (map * tile.layout.output_rows + tile.rows.first + row) * pitch +
               tile.columns.first;
  const std::size_t rows = std::min(lanes, tile.rows.count - row);
  const Floats restore(1 / tile.frame.gain);
  if (columns < lanes) {
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns; ++x) {
        out[y * pitch + x] = strip[x * step + y] * restore.get(0);
      }
    }
    return;
  }
  for (std::size_t next = 0; next < columns; next += lanes) {
    const std::size_t x = std::min(next, columns - lanes);  // the last square overlaps
    Floats square[lanes];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) {
      square[i] = Floats::load_aligned(strip + (x + i) * step) * restore;
    }
    simd::transpose(square);
#pragma GCC unroll 16
    for (std::size_t y = 0; y < lanes; ++y) {
      if (y < rows) square[y].store_unaligned(out + y * pitch + x);
    }
  }
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::gabor
