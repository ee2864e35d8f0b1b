#include "gabor/transform.hpp"

#include <numbers>
#include <utility>

namespace facsfast::gabor {

double Factorisation::cost() const {
  constexpr double per_sample_and_stage = 1;  // as fitted on AVX-512
  constexpr std::size_t cached = 320;         // longer signals leave a 48 KiB first-level cache
  return per_sample_and_stage * static_cast<double>(length * radices.size()) *
         (length > cached ? 1.6 : 1);
}

std::vector<Factorisation> factorisations(std::size_t longest) {
  // Breadth first, so a length is first met in its fewest stages.
  std::vector<Factorisation> found(1);
  std::vector<bool> seen(longest + 1);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const std::size_t radix : fft::radices) {
      const std::size_t length = found[i].length * radix;
      if (length > longest || seen[length]) continue;
      seen[length] = true;
      // Large radices go last, where a stage has no twiddles.
      Factorisation longer{length, {radix}};
      for (const std::size_t later : found[i].radices) longer.radices.push_back(later);
      found.push_back(std::move(longer));
    }
  }
  std::erase_if(found, [](const Factorisation& factors) { return factors.radices.size() < 2; });
  return found;
}

Transform::Transform(const Factorisation& factors) : roots_(factors.length) {
  const double step = -2 * std::numbers::pi / static_cast<double>(length());
  for (std::size_t k = 0; k < length(); ++k) {
    roots_[k] = std::polar(1.0, step * static_cast<double>(k));
  }
  twiddles_.resize(2 * (length() - 1));  // the stages' gap * (radix - 1) sum to length - 1
  float* twiddle = twiddles_.data();
  std::size_t gap = length(), blocks = 1;
  for (const std::size_t radix : factors.radices) {
    gap /= radix;
    stages_.push_back({radix, gap, twiddle});
    for (std::size_t offset = 0; offset < gap; ++offset) {
      for (std::size_t output = 1; output < radix; ++output) {
        const std::complex<double> root = roots_[offset * output * blocks];
        *twiddle++ = static_cast<float>(root.real());
        *twiddle++ = static_cast<float>(root.imag());
      }
    }
    blocks *= radix;
  }
}

void Transform::append_spectrum(const Factor& factor, std::vector<float>& spectra) const {
  for (std::size_t position = 0; position < length(); ++position) {
    const std::size_t frequency = frequency_at(position);
    double sum = -factor[0].real();
    std::size_t k = 0;
    for (const std::complex<double> tap : factor) {
      sum += 2 * (tap.real() * roots_[k].real() - tap.imag() * roots_[k].imag());
      k += frequency;
      if (k >= length()) k -= length();
    }
    spectra.push_back(static_cast<float>(sum / static_cast<double>(length())));
  }
}

std::size_t Transform::frequency_at(std::size_t position) const {
  std::size_t frequency = 0, weight = 1;
  for (const fft::Stage& stage : stages_) {
    frequency += position / stage.gap * weight;
    position %= stage.gap;
    weight *= stage.radix;
  }
  return frequency;
}

}  // namespace facsfast::gabor
