// Filters as the direct passes take them. Tap -t is the conjugate of tap t, and is not stored.
#pragma once

#include <cstddef>

namespace facsfast::gabor {

// Several filters that read the same staged pixels.
template <class T>
struct PixelTaps {
  const T* taps;                  // (radius + 1, filters): any real filter, then re, im, re, im ...
  const std::ptrdiff_t* offsets;  // [-radius ... radius]: where each tap finds its pixel
  std::size_t radius;
};

// One filter down the columns of a plane.
template <class T>
struct ColumnTaps {
  const T* taps;  // (radius + 1, 3): re, im, and the envelope's tap
  std::size_t radius;
};

}  // namespace facsfast::gabor
