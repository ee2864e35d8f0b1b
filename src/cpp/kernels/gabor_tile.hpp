// What a Gabor kernel is told about the piece of an image that it is to filter.
#pragma once

#include <cstddef>

#include "facsfast/gabor_filter.hpp"

namespace facsfast::gabor {

// first ... first + count - 1 along one axis.
struct Range {
  std::size_t first, count;
};

[[gnu::always_inline]] constexpr std::ptrdiff_t signed_size(std::size_t size) {
  return static_cast<std::ptrdiff_t>(size);
}

// The rows or columns under a tile's kernels, borders included: from `start`, the first `phases`
// of every `stride` positions. Only a stride longer than the kernel leaves any out.
struct Lines {
  std::ptrdiff_t start;
  std::size_t count, phases = 1, stride = 1;

  [[gnu::always_inline]] std::ptrdiff_t position(std::size_t line) const {
    return start + signed_size(phases == stride ? line : line / phases * stride + line % phases);
  }
  // The number of lines that come before a position.
  [[gnu::always_inline]] std::size_t before(std::ptrdiff_t end) const {
    auto lines = static_cast<std::size_t>(end > start ? end - start : 0);
    if (phases < stride) {
      lines = lines / stride * phases + (lines % stride < phases ? lines % stride : phases);
    }
    return lines < count ? lines : count;
  }
};

// One tile of the maps of one wavelength.
struct Maps {
  float* corner;  // in the map of orientation 0
  std::size_t rows, columns, orientations;
  std::size_t row_step, map_step;
  float restore;  // undoes the gain of the staging
};

// One tile of one filter's complex response.
template <class T>
struct ResponseTile {
  const T* staged;  // starts at the first output's top left tap, with one vector to spare
  std::size_t pitch, row_radius, column_radius;
  T *real, *imaginary;  // the tile's corner in each part
  std::size_t rows, columns, row_step;
  T factor[2], constant[2];  // the output is factor * sum + constant, in complex numbers
};

}  // namespace facsfast::gabor
