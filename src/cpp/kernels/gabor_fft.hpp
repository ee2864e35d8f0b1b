// Gabor energy of one tile through its cosine transform, which mirrors the borders at no cost.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/fft.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

template <class T>
struct CosineAxis {
  fft::Stages<T> stages;
  const std::size_t* places;    // of each position in the FFT's signal
  const std::size_t* partners;  // as in fft::CosineFilter
  const T* turns;               // (length, 2): exp(i pi k / 2 length) / 2, in the FFT's order
  std::size_t first_output;     // its position among the transformed pixels
};

// "Down" and "across" stand for the lengths of the two transforms.
template <class T>
struct FftTile {
  CosineAxis<T> down, across;
  std::size_t stride;
  T* cosines;  // (padded down / lanes, across, lanes)
  T* plane;    // (padded across / lanes, 2, padded down, lanes)
  T* blur;     // (padded tile columns / lanes, tile rows, lanes)
  T* signal;   // (2, the longer length, 2, lanes)
  // (2, tile rows, padded tile columns), or null. Amplitudes come a column at a time, and maps that
  // are not in cache are far quicker to write by rows, so a pair of them can wait here.
  float* waiting;
};

// Weights, as in fft::CosineFilter, of each orientation's factor and then of the envelope.
template <class T>
struct FftScale {
  const T *down, *across;
  const T* mean_responses;
};

template <class T>
struct FftKernels {
  // Turns (down, padded across) staged pixels into tile.cosines.
  void (*transform)(const FftTile<T>& tile, const T* staged, std::size_t pitch);
  void (*filter)(const FftScale<T>& scale, const FftTile<T>& tile, const Maps& maps);

  template <InstructionSet>
  static const FftKernels& on();
};

}  // namespace facsfast::gabor
