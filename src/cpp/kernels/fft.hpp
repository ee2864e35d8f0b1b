// A mixed-radix complex FFT of one independent signal to a lane, by decimation in frequency.
//
// A sample is a vector of real parts and then one of imaginary parts. The FFT serves convolution,
// so it leaves the spectrum in digit-reversed order and takes it back so, and no inverse divides by
// the length. pocketfft allocates on every transform, which a per-frame call must not.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast::fft {

constexpr std::size_t radices[] = {16, 12, 11, 10, 9, 8, 7, 6, 5, 4};

template <class T>
struct Stage {
  std::size_t radix;
  std::size_t gap;    // samples between a butterfly's inputs; 1 in the last stage
  const T* twiddles;  // (gap, radix - 1, 2): exp(-2 pi i offset * output / (gap * radix))
};

template <class T>
struct Stages {
  const Stage<T>* stages;
  std::size_t count, length;  // at least two stages
  bool coprime;               // whether all the twiddles of stage 0 are 1; see gabor::Transform
};

// What turns the cosine transform X of a signal of length n into the spectrum of the filtered
// signal: Z(k) = exp(i a) [H(k) X(k) - i H(k - n) X(n - k)], with a = pi k / 2 n and H the
// filter's real response at k half cycles. Sample m of the inverse is then position 2 m of the
// signal followed by its mirror image. Both arrays are in the FFT's order.
template <class T>
struct CosineFilter {
  const std::size_t* partners;  // the place of frequency n - k
  const T* weights;             // (n, 3): H(k) cos a, H(k - n) cos a (0 at k = 0), and tan a
};

template <class T>
struct Kernels {
  void (*forward)(const Stages<T>& plan, T* signal);
  // Sample i is first multiplied by the real vector at weights + i * step.
  void (*weighted_inverse)(const Stages<T>& plan, const T* weights, std::size_t step, T* signal);
  // Each part of the cosine transform has one vector to a frequency. `imaginary` may be null.
  void (*cosine_inverse)(const Stages<T>& plan, const CosineFilter<T>& filter, const T* real,
                         const T* imaginary, T* signal);

  template <InstructionSet>
  static const Kernels& on();
};

}  // namespace facsfast::fft
