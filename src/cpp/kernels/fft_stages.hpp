// A mixed-radix FFT, as kernels/fft.hpp runs it: by decimation in frequency, in place.
#pragma once

#include <cstddef>

namespace facsfast::fft {

constexpr std::size_t radices[] = {8, 6, 5, 4, 3};

struct Stage {
  std::size_t radix;
  std::size_t gap;        // samples between a butterfly's inputs; 1 in the last stage
  const float* twiddles;  // (gap, radix - 1, 2): exp(-2 pi i offset * output / (gap * radix))
};

struct Stages {
  const Stage* stages;
  std::size_t count, length;  // at least two stages
};

}  // namespace facsfast::fft
