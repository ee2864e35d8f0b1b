// What a Gabor kernel is told about the piece of an image that it is to filter.
#pragma once

#include <cstddef>

namespace facsfast::gabor {

// The outputs first ... first + count - 1 along one axis.
struct Range {
  std::size_t first, count;
};

struct Layout {
  std::size_t rows, columns, stride;
  std::size_t output_rows, output_columns, orientations;
};

struct Frame {
  const float* image;
  float* out;
  float gain;  // a power of two that brings the pixels near 1, so that squares stay in range
};

struct Tile {
  Layout layout;
  Frame frame;
  Range rows, columns;
};

}  // namespace facsfast::gabor
