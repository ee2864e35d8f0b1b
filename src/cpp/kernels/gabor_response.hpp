// The complex response of one tile of staged pixels to one filter, tap by tap.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/gabor_taps.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

template <class T>
struct ResponseKernels {
  // Offsets count from the start of the first output's row. `plane` is (staged rows, padded, 2).
  void (*separable)(const ResponseTile<T>& tile, const PixelTaps<T>& across,
                    const ColumnTaps<T>& down, T* plane);
  // The whole kernel as one row of taps, with offsets from the top left one.
  void (*dense)(const ResponseTile<T>& tile, const PixelTaps<T>& taps);
  // out[x] += weights[t] * line[x + taps - 1 - t] over the weights that are not 0. `line` holds
  // only 0, NaN and infinity, and has one vector to spare.
  void (*spread)(const T* line, const T* weights, std::size_t taps, T* out, std::size_t count);

  template <InstructionSet>
  static const ResponseKernels& on();
};

}  // namespace facsfast::gabor
