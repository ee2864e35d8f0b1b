// The complex response of one tile of staged pixels to one filter, by overlap-save FFT.
//
// Opposite taps are conjugate, so every spectrum is real. Its layout depends on the instruction
// set.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/fft.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

// Both lengths are multiples of the widest vector, and those of the staged pixels.
template <class T>
struct PlaneTransform {
  fft::Stages<T> down, across;
  T* plane;   // (across + lanes, down, 2)
  T* signal;  // (the longer length + lanes, 2, lanes)
};

template <class T>
struct ResponseFftKernels {
  // Both take re + im of the taps, wrapped around the origin. A factor's spectrum is (length,
  // lanes), and that of a whole kernel replaces the values.
  void (*factor_spectrum)(const fft::Stages<T>& plan, const T* values, T* signal, T* spectrum);
  void (*dense_spectrum)(const PlaneTransform<T>& transform, T* values);
  void (*separable)(const ResponseTile<T>& tile, const PlaneTransform<T>& transform, const T* down,
                    const T* across);
  void (*dense)(const ResponseTile<T>& tile, const PlaneTransform<T>& transform, const T* spectrum);

  template <InstructionSet>
  static const ResponseFftKernels& on();
};

}  // namespace facsfast::gabor
