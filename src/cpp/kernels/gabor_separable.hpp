// Gabor energy of one tile at one wavelength, by a horizontal and a vertical pass at the kept
// pixels only.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/gabor_taps.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

// The horizontal pass applies the envelope and up to this many complex factors at once.
constexpr std::size_t factors_per_group = 4;
constexpr std::size_t filters_per_group = 1 + 2 * factors_per_group;

template <class T>
struct SeparableScale {
  PixelTaps<T> across;      // one group's taps after another's
  ColumnTaps<T> down;       // those of orientations 0 ... orientations / 2
  const T* mean_responses;  // of the same orientations
};

template <class T>
struct SeparableTile {
  Lines rows;  // under the longest kernel of the bank, whose radius is `reach`
  std::size_t reach, image_rows;
  const T* staged;  // the rows inside the image
  std::size_t pitch;
  T* planes;  // (filters_per_group, rows.count, padded columns)
  T* blur;    // (tile rows, padded columns)
};

template <class T>
struct SeparableKernels {
  void (*filter)(const SeparableScale<T>& scale, const SeparableTile<T>& tile, const Maps& maps);

  template <InstructionSet>
  static const SeparableKernels& on();
};

}  // namespace facsfast::gabor
