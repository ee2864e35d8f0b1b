// The lengths and twiddles of the FFT in kernels/fft.hpp.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "kernels/fft.hpp"

namespace facsfast::gabor {

// A length that the FFT can do, and the way to do it.
struct Factorisation {
  std::size_t length = 1;
  std::vector<std::size_t> radices;

  // Estimated nanoseconds for one transform of a vector of signals.
  double cost() const;
};

// Every length that takes two or more stages, up to 2^15, in order and each in its fewest stages.
const std::vector<Factorisation>& factorisations();

// exp(-2 pi i k / count) for k = 0 ... count - 1.
std::vector<std::complex<double>> roots_of_unity(std::size_t count);

template <class T>
class Transform {
 public:
  explicit Transform(const Factorisation& factors);
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;

  std::size_t length() const { return length_; }
  fft::Stages<T> stages() const { return {stages_.data(), stages_.size(), length_}; }
  // The frequency that the FFT leaves at a place.
  std::size_t frequency_at(std::size_t place) const;

 private:
  std::size_t length_;
  std::vector<T> twiddles_;
  std::vector<fft::Stage<T>> stages_;  // points into twiddles_
};

}  // namespace facsfast::gabor
