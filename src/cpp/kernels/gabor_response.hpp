// The complex response of one tile of staged pixels to one filter.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/fft.hpp"
#include "kernels/gabor_taps.hpp"

namespace facsfast::gabor {

template <class T>
struct ResponseTile {
  const T* staged;  // starts at the first output's top left tap, with one vector to spare
  std::size_t pitch, row_radius, column_radius;
  T *real, *imaginary;  // the tile's corner in each part
  std::size_t rows, columns, row_step;
  T factor[2], constant[2];  // the output is factor * sum + constant, in complex numbers
};

// Both lengths are multiples of the widest vector, and those of the staged pixels.
template <class T>
struct PlaneTransform {
  fft::Stages<T> down, across;
  T* plane;   // (across, down, 2)
  T* signal;  // (across + lanes, 2, lanes)
};

template <class T>
struct ResponseKernels {
  // Offsets count from the start of the first output's row. `plane` is (staged rows, padded, 2).
  void (*separable)(const ResponseTile<T>& tile, const PixelTaps<T>& across,
                    const ColumnTaps<T>& down, T* plane);
  // The whole kernel as one row of taps, with offsets from the top left one.
  void (*dense)(const ResponseTile<T>& tile, const PixelTaps<T>& taps);
  // Replaces re + im of a kernel, wrapped around the origin, by the kernel's real spectrum. Its
  // order depends on the instruction set.
  void (*spectrum)(const PlaneTransform<T>& transform, T* values);
  void (*by_fft)(const ResponseTile<T>& tile, const PlaneTransform<T>& transform,
                 const T* spectrum);
  // out[x] += weights[t] * line[x + taps - 1 - t] over the weights that are not 0. `line` holds
  // only 0, NaN and infinity, and has one vector to spare.
  void (*spread)(const T* line, const T* weights, std::size_t taps, T* out, std::size_t count);

  template <InstructionSet>
  static const ResponseKernels& on();
};

}  // namespace facsfast::gabor
