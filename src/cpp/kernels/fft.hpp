// An in-place complex FFT of one independent signal per lane. Only kernel source files include it.
//
// It serves convolution, so it leaves the spectrum in digit-reversed order and takes it back so.
// pocketfft allocates on every transform, which a per-frame call must not.
#pragma once

#include <cstddef>
#include <iterator>

#include "kernels/fft_stages.hpp"
#include "kernels/load_once.hpp"
#include "kernels/simd.hpp"

namespace facsfast::fft {
inline namespace FACSFAST_TARGET {

using simd::Floats;

// Floats in one sample of a signal: a vector of real parts, then one of imaginary parts.
constexpr std::size_t sample = 2 * Floats::size;

struct Complex {
  Floats re, im;

  static Complex load(const float* at) {
    return {simd::load_once(at), simd::load_once(at + Floats::size)};
  }
  void store(float* at) const {
    re.store_aligned(at);
    im.store_aligned(at + Floats::size);
  }
  Complex operator+(const Complex& other) const { return {re + other.re, im + other.im}; }
  Complex operator-(const Complex& other) const { return {re - other.re, im - other.im}; }
  Complex operator*(float factor) const { return {re * factor, im * factor}; }
  Complex times(Floats real, Floats imaginary) const {
    return {xsimd::fnma(im, imaginary, re * real), xsimd::fma(re, imaginary, im * real)};
  }
  // Swapping the parts before and after a forward transform makes it the inverse.
  Complex swapped() const { return {im, re}; }
};

// a - i b and a + i b.
[[gnu::always_inline]] inline void quarter_turns(Complex a, Complex b, Complex& minus,
                                                 Complex& plus) {
  minus = {a.re + b.im, a.im - b.re};
  plus = {a.re - b.im, a.im + b.re};
}

// Forward transforms of the lengths in `radices`.
[[gnu::always_inline]] inline void butterfly(Complex (&x)[3]) {
  constexpr float sin_60 = 0.866025403784F;
  const Complex sum = x[1] + x[2];
  quarter_turns(x[0] - sum * 0.5F, (x[1] - x[2]) * sin_60, x[1], x[2]);
  x[0] = x[0] + sum;
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[4]) {
  const Complex even = x[0] + x[2], odd = x[1] + x[3];
  quarter_turns(x[0] - x[2], x[1] - x[3], x[1], x[3]);
  x[0] = even + odd;
  x[2] = even - odd;
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[5]) {
  constexpr float cos_72 = 0.309016994375F, sin_72 = 0.951056516295F;
  constexpr float cos_144 = -0.809016994375F, sin_144 = 0.587785252292F;
  const Complex near = x[1] + x[4], far = x[2] + x[3];
  const Complex near_odd = x[1] - x[4], far_odd = x[2] - x[3];
  quarter_turns(x[0] + near * cos_72 + far * cos_144, near_odd * sin_72 + far_odd * sin_144, x[1],
                x[4]);
  quarter_turns(x[0] + near * cos_144 + far * cos_72, near_odd * sin_144 - far_odd * sin_72, x[2],
                x[3]);
  x[0] = x[0] + near + far;
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[6]) {
  // 2 and 3 are coprime, so this order of inputs and outputs needs no twiddles.
  Complex even[3] = {x[0] + x[3], x[2] + x[5], x[4] + x[1]};
  Complex odd[3] = {x[0] - x[3], x[2] - x[5], x[4] - x[1]};
  butterfly(even);
  butterfly(odd);
  x[0] = even[0], x[4] = even[1], x[2] = even[2];
  x[3] = odd[0], x[1] = odd[1], x[5] = odd[2];
}

[[gnu::always_inline]] inline void butterfly(Complex (&x)[8]) {
  constexpr float sin_45 = 0.707106781187F;
  Complex even[4] = {x[0], x[2], x[4], x[6]}, odd[4] = {x[1], x[3], x[5], x[7]};
  butterfly(even);
  butterfly(odd);
  const auto eighth_turn = [](Complex z) { return Complex{z.re + z.im, z.im - z.re} * sin_45; };
  const Complex turned = eighth_turn(odd[1]);
  x[0] = even[0] + odd[0], x[4] = even[0] - odd[0];
  x[1] = even[1] + turned, x[5] = even[1] - turned;
  quarter_turns(even[2], odd[2], x[2], x[6]);
  quarter_turns(even[3], eighth_turn(odd[3]), x[3], x[7]);
}

// Calls body<radix>().
template <std::size_t Index = 0, class Body>
[[gnu::always_inline]] inline void with_radix(std::size_t radix, const Body& body) {
  if (radix == radices[Index]) return body.template operator()<radices[Index]>();
  if constexpr (Index + 1 < std::size(radices)) with_radix<Index + 1>(radix, body);
}

// The sink that leaves each result in the signal.
struct InPlace {
  float* signal;
  void operator()(std::size_t index, const Complex& value) const {
    value.store(signal + index * sample);
  }
};

// Any stage but the last, whose twiddles are all 1. Results go to sink(index, value).
template <std::size_t Radix, bool Inverse, class Sink>
[[gnu::noinline, gnu::flatten]] void outer_stage(const Stage& stage, std::size_t length,
                                                 const float* signal, const Sink sink) {
  const std::size_t gap = stage.gap;
  const float* twiddles = stage.twiddles;
  for (std::size_t block = 0; block < length; block += Radix * gap) {
    const float* twiddle = twiddles;
    for (std::size_t at = block; at < block + gap; ++at, twiddle += 2 * (Radix - 1)) {
      Complex x[Radix];
      const auto turn = [&] {
#pragma GCC unroll 8
        for (std::size_t i = 1; i < Radix; ++i) {
          x[i] = x[i].times(Floats(twiddle[2 * i - 2]), Floats(twiddle[2 * i - 1]));
        }
      };
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Radix; ++i) {
        x[i] = Complex::load(signal + (at + i * gap) * sample);
        if constexpr (Inverse) x[i] = x[i].swapped();
      }
      if constexpr (Inverse) turn();
      butterfly(x);
      if constexpr (!Inverse) turn();
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Radix; ++i) sink(at + i * gap, Inverse ? x[i].swapped() : x[i]);
    }
  }
}

// The last stage. The inverse, which starts with it, applies the weights on the way.
template <std::size_t Radix, bool Inverse>
[[gnu::noinline, gnu::flatten]] void inner_stage(const float* source, const float* weights,
                                                 std::size_t length, float* signal) {
  for (std::size_t first = 0; first < length; first += Radix) {
    Complex x[Radix];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Radix; ++i) {
      x[i] = Complex::load(source + (first + i) * sample);
      if constexpr (Inverse) x[i] = x[i].swapped() * weights[first + i];
    }
    butterfly(x);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Radix; ++i) {
      (Inverse ? x[i].swapped() : x[i]).store(signal + (first + i) * sample);
    }
  }
}

// Stage `i` on the samples first ... first + count - 1. Only the inverse has a spectrum and
// weights.
template <bool Inverse>
[[gnu::always_inline]] inline void run_stage(const Stages& plan, std::size_t i, std::size_t first,
                                             std::size_t count, const float* spectrum,
                                             const float* weights, float* signal) {
  float* part = signal + first * sample;
  with_radix(plan.stages[i].radix, [&]<std::size_t Radix>() {
    if (i + 1 < plan.count) {
      outer_stage<Radix, Inverse>(plan.stages[i], count, part, InPlace{part});
    } else if constexpr (Inverse) {
      inner_stage<Radix, true>(spectrum + first * sample, weights + first, count, part);
    } else {
      inner_stage<Radix, false>(part, nullptr, count, part);
    }
  });
}

// Stage 0 splits the signal into parts, and each goes through the other stages while in cache.
inline void forward(const Stages& plan, float* signal) {
  run_stage<false>(plan, 0, 0, plan.length, nullptr, nullptr, signal);
  const std::size_t part = plan.stages[0].gap;
  for (std::size_t first = 0; first < plan.length; first += part) {
    for (std::size_t i = 1; i < plan.count; ++i) {
      run_stage<false>(plan, i, first, part, nullptr, nullptr, signal);
    }
  }
}

// Gives sink(index, value) the inverse transform of spectrum * weights, not divided by the length.
template <class Sink>
void weighted_inverse(const Stages& plan, const float* spectrum, const float* weights,
                      float* signal, const Sink& sink) {
  const std::size_t part = plan.stages[0].gap;
  for (std::size_t first = 0; first < plan.length; first += part) {
    for (std::size_t i = plan.count - 1; i > 0; --i) {
      run_stage<true>(plan, i, first, part, spectrum, weights, signal);
    }
  }
  with_radix(plan.stages[0].radix, [&]<std::size_t Radix>() {
    outer_stage<Radix, true>(plan.stages[0], plan.length, signal, sink);
  });
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::fft
