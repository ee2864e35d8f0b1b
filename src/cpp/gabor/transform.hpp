// The lengths and twiddles of the FFT in kernels/fft.hpp.
#pragma once

#include <complex>
#include <cstddef>
#include <numeric>
#include <vector>

#include "kernels/fft.hpp"

namespace facsfast::gabor {

// A length that the FFT can do, and the way to do it.
struct Factorisation {
  std::size_t length = 1;
  std::vector<std::size_t> radices;

  bool coprime() const { return std::gcd(radices[0], length / radices[0]) == 1; }
  // Estimated nanoseconds for one transform of a vector of signals.
  double cost() const;
};

// Every length that takes two or more stages, up to 2^15, in order and each in its fewest stages.
const std::vector<Factorisation>& factorisations();

// exp(-2 pi i k / count) for k = 0 ... count - 1.
std::vector<std::complex<double>> roots_of_unity(std::size_t count);

// If stage 0's radix is coprime to the rest of the length, samples can be shuffled so that it needs
// no twiddles (Good's prime-factor mapping).
enum class SampleOrder { natural, any };

template <class T>
class Transform {
 public:
  explicit Transform(const Factorisation& factors, SampleOrder order = SampleOrder::natural);
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;

  std::size_t length() const { return length_; }
  fft::Stages<T> stages() const { return {stages_.data(), stages_.size(), length_, coprime_}; }
  // Where the FFT takes a sample, and its inverse leaves it.
  std::size_t place_of(std::size_t sample) const;
  // The frequency that the FFT leaves at a place.
  std::size_t frequency_at(std::size_t place) const;

 private:
  std::size_t length_;
  bool coprime_;
  std::vector<T> twiddles_;
  std::vector<fft::Stage<T>> stages_;  // points into twiddles_
};

}  // namespace facsfast::gabor
