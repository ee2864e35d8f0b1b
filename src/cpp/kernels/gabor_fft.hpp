// Gabor energy of one tile at one wavelength, by overlap-save FFT convolution along each axis.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/fft_stages.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

struct FftPlan {
  std::size_t scale, radius;
  fft::Stages down, across;     // each at least as long as the tile's reach
  const float* vertical;        // (pairs + 1, down.length) spectra
  const float* horizontal;      // (orientations + 1, across.length); the envelope's is last
  const float* mean_responses;  // (pairs + 1)
};

// "Columns" are those in the tile's reach and inside the image. They and the rows are padded.
struct FftScratch {
  float* spectra;     // (columns / lanes, down.length, 2, lanes)
  float* strips;      // (tile rows / lanes, across.length, 2, lanes)
  float* signal;      // (the longer length, 2, lanes)
  float* blur;        // (tile rows / lanes, across.length, lanes)
  float* amplitudes;  // (across.length, lanes)
};

struct FftKernels {
  void (*filter)(const FftPlan& plan, const Tile& tile, const FftScratch& scratch);

  template <InstructionSet>
  static const FftKernels& on();
};

}  // namespace facsfast::gabor
