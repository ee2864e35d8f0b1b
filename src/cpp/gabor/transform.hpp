// The lengths, twiddles and filter spectra of the FFT in kernels/fft.hpp.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "gabor/filters.hpp"
#include "kernels/fft_stages.hpp"

namespace facsfast::gabor {

// A length that the FFT can do, and the way to do it.
struct Factorisation {
  std::size_t length = 1;
  std::vector<std::size_t> radices;

  // Estimated nanoseconds for one transform of a vector of signals.
  double cost() const;
};

// Every length up to `longest` that takes two or more stages, each in its fewest stages.
std::vector<Factorisation> factorisations(std::size_t longest);

class Transform {
 public:
  explicit Transform(const Factorisation& factors);
  Transform(const Transform&) = delete;
  Transform& operator=(const Transform&) = delete;

  std::size_t length() const { return roots_.size(); }
  fft::Stages stages() const { return {stages_.data(), stages_.size(), length()}; }

  // Appends the factor's spectrum, which is real, over the length and in the FFT's own order.
  void append_spectrum(const Factor& factor, std::vector<float>& spectra) const;

 private:
  std::size_t frequency_at(std::size_t position) const;

  std::vector<std::complex<double>> roots_;  // exp(-2 pi i k / length)
  std::vector<float> twiddles_;
  std::vector<fft::Stage> stages_;  // points into twiddles_
};

}  // namespace facsfast::gabor
