// One kernel, laid out for each of the two ways to apply it to staged pixels.
#pragma once

#include <cstddef>
#include <vector>

#include "facsfast/aligned.hpp"
#include "gabor/single_kernel.hpp"
#include "gabor/transform.hpp"
#include "kernels/gabor_response_fft.hpp"

namespace facsfast::gabor {

template <class T>
class DirectResponse {
 public:
  // `pitch` is that of the staged pixels.
  DirectResponse(const SingleKernel& kernel, std::size_t pitch);

  // `plane` is as in ResponseKernels::separable.
  void run(const ResponseTile<T>& tile, T* plane) const;

 private:
  std::vector<T> taps_, column_taps_;  // the latter only if separable
  std::vector<std::ptrdiff_t> offsets_;
};

template <class T>
class FftResponse {
 public:
  // `plane` and `signal` are scratch, as in PlaneTransform.
  FftResponse(const SingleKernel& kernel, const Factorisation& down, const Factorisation& across,
              T* plane, T* signal);

  void run(const ResponseTile<T>& tile, T* plane, T* signal) const;

 private:
  // Fixed, because the spectra's layout depends on the instruction set.
  const ResponseFftKernels<T>& kernels_ = active<ResponseFftKernels<T>>();
  Transform<T> down_, across_;
  AlignedVector<T> spectrum_, across_spectrum_;  // the latter only if separable
};

}  // namespace facsfast::gabor
