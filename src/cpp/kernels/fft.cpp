#include "kernels/fft.hpp"

#include <iterator>

#include "kernels/fft_butterflies.hpp"

namespace facsfast::fft {
namespace {

// Calls body<radix>().
template <std::size_t Index = 0, class Body>
[[gnu::always_inline]] inline void with_radix(std::size_t radix, const Body& body) {
  if (radix == radices[Index]) return body.template operator()<radices[Index]>();
  if constexpr (Index + 1 < std::size(radices)) with_radix<Index + 1>(radix, body);
}

// Any stage but the last, whose twiddles are all 1.
template <std::size_t Radix, bool Inverse, bool Twiddled, class T>
[[gnu::noinline, gnu::flatten]] void outer_stage(const Stage<T>& stage, std::size_t length,
                                                 T* signal) {
  constexpr std::size_t sample = Complex<T>::size;
  const std::size_t gap = stage.gap;
  for (std::size_t block = 0; block < length; block += Radix * gap) {
    const T* twiddle = stage.twiddles;
    for (std::size_t at = block; at < block + gap; ++at, twiddle += 2 * (Radix - 1)) {
      T* first = signal + at * sample;
      const auto turn = [&](std::size_t i, const Complex<T>& value) {
        return i == 0 || !Twiddled ? value : value.times(twiddle[2 * i - 2], twiddle[2 * i - 1]);
      };
      butterfly<T, Radix>(
          [&](std::size_t i) {
            const Complex<T> value = Complex<T>::load(first + i * gap * sample);
            return Inverse ? turn(i, value.swapped()) : value;
          },
          [&](std::size_t i, const Complex<T>& value) {
            (Inverse ? value.swapped() : turn(i, value)).store(first + i * gap * sample);
          });
    }
  }
}

// The last stage, with which the inverse starts, on source(first) ... source(end - 1).
template <std::size_t Radix, bool Inverse, class T, class Source>
[[gnu::noinline, gnu::flatten]] void inner_stage(const Source& given, std::size_t first,
                                                 std::size_t end, T* signal) {
  const Source source = given;  // a copy, which no store can change
  for (; first < end; first += Radix) {
    butterfly<T, Radix>(
        [&](std::size_t i) { return Inverse ? source(first + i).swapped() : source(first + i); },
        [&](std::size_t i, const Complex<T>& value) {
          (Inverse ? value.swapped() : value).store(signal + (first + i) * Complex<T>::size);
        });
  }
}

template <bool Inverse, bool Twiddled = true, class T>
void run_outer(const Stage<T>& stage, std::size_t length, T* signal) {
  with_radix(stage.radix, [&]<std::size_t Radix>() {
    outer_stage<Radix, Inverse, Twiddled>(stage, length, signal);
  });
}

// Stage 0 splits the signal into parts, and each goes through the other stages while in cache.
template <bool Inverse, class T, class Source>
void transform(const Stages<T>& plan, const Source& source, T* signal) {
  const std::size_t last = plan.count - 1, part = last > 1 ? plan.stages[0].gap : plan.length;
  if constexpr (!Inverse) run_outer<false>(plan.stages[0], plan.length, signal);
  for (std::size_t first = 0; first < plan.length; first += part) {
    T* samples = signal + first * Complex<T>::size;
    if constexpr (!Inverse) {
      for (std::size_t i = 1; i < last; ++i) run_outer<false>(plan.stages[i], part, samples);
    }
    with_radix(plan.stages[last].radix, [&]<std::size_t Radix>() {
      inner_stage<Radix, Inverse>(source, first, first + part, signal);
    });
    if constexpr (Inverse) {
      for (std::size_t i = last - 1; i > 0; --i) run_outer<true>(plan.stages[i], part, samples);
    }
  }
  if constexpr (Inverse) {
    if (plan.coprime) return run_outer<true, false>(plan.stages[0], plan.length, signal);
    run_outer<true>(plan.stages[0], plan.length, signal);
  }
}

template <class T>
void forward(const Stages<T>& plan, T* signal) {
  const auto source = [=](std::size_t i) {
    return Complex<T>::load(signal + i * Complex<T>::size);
  };
  transform<false>(plan, source, signal);
}

template <class T>
void weighted_inverse(const Stages<T>& plan, const T* weights, std::size_t step, T* signal) {
  const auto source = [=](std::size_t i) {
    const Complex<T> value = Complex<T>::load(signal + i * Complex<T>::size);
    const auto weight = simd::load_once(weights + i * step).data;
    return Complex<T>{value.re * weight, value.im * weight};
  };
  transform<true>(plan, source, signal);
}

template <class T>
void cosine_inverse(const Stages<T>& plan, const CosineFilter<T>& filter, const T* real,
                    const T* imaginary, T* signal) {
  const auto invert = [&]<bool Real>() {
    const auto source = [=](std::size_t i) {
      const std::size_t own = i * Complex<T>::lanes, other = filter.partners[i] * Complex<T>::lanes;
      const T near = filter.weights[3 * i], far = filter.weights[3 * i + 1];
      Complex<T> sum{simd::load_once(real + own).data * near,
                     -(simd::load_once(real + other).data * far)};
      if constexpr (!Real) {
        sum = sum + Complex<T>{simd::load_once(imaginary + other).data * far,
                               simd::load_once(imaginary + own).data * near};
      }
      return sum - sum.times_minus_i() * filter.weights[3 * i + 2];
    };
    transform<true>(plan, source, signal);
  };
  imaginary ? invert.template operator()<false>() : invert.template operator()<true>();
}

}  // namespace

template <class T>
template <InstructionSet>
const Kernels<T>& Kernels<T>::on() {
  static constexpr Kernels table{fft::forward<T>, fft::weighted_inverse<T>, fft::cosine_inverse<T>};
  return table;
}

template const Kernels<float>& Kernels<float>::on<simd::target>();
template const Kernels<double>& Kernels<double>::on<simd::target>();

}  // namespace facsfast::fft
