#include "gabor/transform.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace facsfast::gabor {
namespace {

std::vector<Factorisation> find_factorisations(std::size_t longest) {
  // Breadth first, so a length is first met in its fewest stages.
  std::vector<Factorisation> found(1);
  std::vector<bool> seen(longest + 1);
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (const std::size_t radix : fft::radices) {
      const std::size_t length = found[i].length * radix;
      if (length > longest || (i > 0 && seen[length])) continue;
      seen[length] = i > 0;
      Factorisation longer{length, found[i].radices};
      longer.radices.push_back(radix);
      found.push_back(std::move(longer));
    }
  }
  std::erase_if(found, [](const Factorisation& factors) { return factors.radices.size() < 2; });
  // The radices that need most registers go last, where a stage has no twiddles.
  for (Factorisation& factors : found) {
    std::ranges::sort(factors.radices, {},
                      [](std::size_t radix) { return std::pair(radix == 11, radix); });
  }
  std::ranges::sort(found, {}, &Factorisation::length);
  return found;
}

}  // namespace

double Factorisation::cost() const {
  // As fitted on AVX-512. Odd radices need more multiplications.
  constexpr std::size_t cached = 384;  // longer signals leave a 48 KiB first-level cache
  double per_sample = 0;
  for (const std::size_t radix : radices) {
    per_sample += 0.7 + (radix % 2 == 0 ? 0.04 : 0.07) * static_cast<double>(radix);
  }
  return per_sample * static_cast<double>(length) * (length > cached ? 1.2 : 1);
}

const std::vector<Factorisation>& factorisations() {
  static const std::vector<Factorisation> all = find_factorisations(std::size_t{1} << 15U);
  return all;
}

std::vector<std::complex<double>> roots_of_unity(std::size_t count) {
  std::vector<std::complex<double>> roots(count);
  const double step = -2 * std::numbers::pi / static_cast<double>(count);
  for (std::size_t k = 0; k < count; ++k) {
    if (count % 4 == 0 && k >= count / 4) {
      roots[k] = {roots[k - count / 4].imag(), -roots[k - count / 4].real()};
    } else {
      roots[k] = std::polar(1.0, step * static_cast<double>(k));
    }
  }
  return roots;
}

template <class T>
Transform<T>::Transform(const Factorisation& factors, SampleOrder order)
    : length_(factors.length), coprime_(order == SampleOrder::any && factors.coprime()) {
  const std::vector<std::complex<double>> roots = roots_of_unity(length_);
  twiddles_.resize(2 * (length_ - 1));  // the stages' gap * (radix - 1) sum to length - 1
  T* twiddle = twiddles_.data();
  std::size_t gap = length_, blocks = 1;
  for (const std::size_t radix : factors.radices) {
    gap /= radix;
    stages_.push_back({radix, gap, twiddle});
    for (std::size_t offset = 0; offset < gap; ++offset) {
      for (std::size_t output = 1; output < radix; ++output) {
        const std::complex<double> root =
            roots[coprime_ && blocks == 1 ? 0 : offset * output * blocks];
        *twiddle++ = static_cast<T>(root.real());
        *twiddle++ = static_cast<T>(root.imag());
      }
    }
    blocks *= radix;
  }
}

template <class T>
std::size_t Transform<T>::place_of(std::size_t sample) const {
  const fft::Stage<T>& first = stages_[0];
  return coprime_ ? sample % first.radix * first.gap + sample % first.gap : sample;
}

template <class T>
std::size_t Transform<T>::frequency_at(std::size_t place) const {
  std::size_t frequency = 0, weight = 1;
  for (const fft::Stage<T>& stage : stages_) {
    frequency += place / stage.gap * (coprime_ && weight == 1 ? stage.gap : weight);
    place %= stage.gap;
    weight *= stage.radix;
  }
  return frequency % length_;
}

template class Transform<float>;
template class Transform<double>;

}  // namespace facsfast::gabor
