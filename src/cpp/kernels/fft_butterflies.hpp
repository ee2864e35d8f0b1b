// Short Fourier transforms in registers, one signal to a lane. Only kernel source files include it.
#pragma once

#include <cstddef>
#include <numbers>
#include <numeric>
#include <utility>

#include "kernels/load_once.hpp"
#include "kernels/simd.hpp"

namespace facsfast::fft {
inline namespace FACSFAST_TARGET {

// In memory, a vector of real parts and then one of imaginary parts. The compiler's own vectors
// build several times faster than xsimd's wrappers in code that is unrolled this far.
template <class T>
struct Complex {
  using Vector = typename simd::Batch<T>::register_type;
  static constexpr std::size_t lanes = simd::Batch<T>::size, size = 2 * lanes;

  Vector re, im;

  static Complex load(const T* at) { return {simd::load_once(at), simd::load_once(at + lanes)}; }
  void store(T* at) const {
    simd::Batch<T>(re).store_aligned(at);
    simd::Batch<T>(im).store_aligned(at + lanes);
  }
  Complex operator+(const Complex& other) const { return {re + other.re, im + other.im}; }
  Complex operator-(const Complex& other) const { return {re - other.re, im - other.im}; }
  Complex operator*(T factor) const { return {re * factor, im * factor}; }
  Complex times(T real, T imaginary) const {
    return {re * real - im * imaginary, re * imaginary + im * real};
  }
  Complex times_minus_i() const { return {im, -re}; }
  // Swapping the parts before and after a forward transform makes it the inverse.
  Complex swapped() const { return {im, re}; }
};

// Calls body(i) for i = 0 ... Count - 1, with i a constant expression.
template <std::size_t Count, class Body>
inline void unrolled(const Body& body) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (body(std::integral_constant<std::size_t, I>{}), ...);
  }(std::make_index_sequence<Count>{});
}

// cos(2 pi k / n), by its series, since std::cos is not a constant expression.
constexpr double cosine(std::size_t k, std::size_t n) {
  const std::size_t nearest = k % n < n - k % n ? k % n : n - k % n;
  const long double angle = 2 * std::numbers::pi_v<long double> * nearest / n;
  long double sum = 1;
  for (int term = 40; term > 0; term -= 2) sum = 1 - sum * angle * angle / (term * (term - 1));
  return static_cast<double>(sum);
}

constexpr double sine(std::size_t k, std::size_t n) { return cosine(4 * k + 3 * n, 4 * n); }

// The multiple of `factor` that leaves 1 when divided by n / factor, or 0 if none does.
constexpr std::size_t idempotent(std::size_t factor, std::size_t n) {
  for (std::size_t multiple = factor; multiple < n; multiple += factor) {
    if (multiple % (n / factor) == 1) return multiple;
  }
  return 0;
}

// z exp(-2 pi i K / N)
template <std::size_t K, std::size_t N, class T>
inline Complex<T> turned(const Complex<T>& z) {
  constexpr T root_half = std::numbers::sqrt2_v<T> / 2;
  if constexpr (K == 0) return z;
  if constexpr (4 * K == N) return z.times_minus_i();
  if constexpr (8 * K == N) return (z + z.times_minus_i()) * root_half;
  if constexpr (8 * K == 3 * N) return (z.times_minus_i() - z) * root_half;
  constexpr T real = static_cast<T>(cosine(K, N)), imaginary = static_cast<T>(-sine(K, N));
  return z.times(real, imaginary);
}

// Makes the compiler compute a value here, and treat it as unknown from here on.
template <class Vector>
inline Vector pinned(Vector value) {
#if defined(__x86_64__) && !defined(__AVX512F__)  // which has registers to spare
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// Calls write(part, k, first + the sum over j of values[j] wave((j + 1) (k + 1))), for the real
// and then the imaginary part, where the wave is a sine or a cosine of period N. One part and the
// wave's few magnitudes fit in 16 registers.
template <bool Sine, std::size_t N, class T, class Write>
inline void wave_sums(const Complex<T>& first, const Complex<T> (&values)[N / 2],
                      const Write& write) {
  using Vector = typename Complex<T>::Vector;
  constexpr std::size_t half = N / 2;
  const auto held = [](Vector value) { return N > 7 ? pinned(value) : value; };
  Vector wave[half];
  unrolled<half>([&]<class K>(K k) {
    constexpr double value = Sine ? sine(K::value + 1, N) : cosine(K::value + 1, N);
    wave[k] = held(Vector{} + static_cast<T>(value));
  });
  unrolled<2 * half>([&]<class I>(I) {
    constexpr std::size_t part = I::value / half, k = I::value % half;
    Vector sum = part == 0 ? first.re : first.im;
    unrolled<half>([&]<class J>(J j) {
      constexpr std::size_t power = (J::value + 1) * (k + 1) % N;
      const Vector term =
          (part == 0 ? values[j].re : values[j].im) * wave[(power <= half ? power : N - power) - 1];
      sum = Sine && j == 0 ? term : Sine && power > half ? sum - term : sum + term;
    });
    write(part, k, held(sum));
  });
}

// Outputs k and N - k share their sums over the inputs j and N - j.
template <class T, std::size_t N, class Read, class Write>
inline void odd_butterfly(const Read& read, const Write& write) {
  using Vector = typename Complex<T>::Vector;
  constexpr std::size_t half = N / 2;
  Complex<T> even[half], odd[half], cosines[half], sines[half];
  const Complex<T> first = read(0);
  Complex<T> total = first;
  unrolled<half>([&](auto j) {
    const Complex<T> near = read(j + 1), far = read(N - 1 - j);
    even[j] = near + far, odd[j] = near - far;
    total = total + even[j];
  });
  write(0, total);
  wave_sums<false, N>(first, even, [&](std::size_t part, std::size_t k, Vector sum) {
    (part == 0 ? cosines[k].re : cosines[k].im) = sum;
  });
  wave_sums<true, N>(Complex<T>{}, odd, [&](std::size_t part, std::size_t k, Vector sum) {
    (part == 0 ? sines[k].re : sines[k].im) = sum;
    if (part == 0) return;
    write(k + 1, cosines[k] + sines[k].times_minus_i());
    write(N - 1 - k, cosines[k] - sines[k].times_minus_i());
  });
}

// Calls write(k, output k) for the forward transform of read(0) ... read(N - 1). Every read comes
// before any write, but as late as it can, since registers are short.
template <class T, std::size_t N, class Read, class Write>
inline void butterfly(const Read& read, const Write& write) {
  constexpr std::size_t a = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : N % 3 == 0 ? 3 : N;
  if constexpr (N == 2) {
    const Complex<T> first = read(0), second = read(1);
    write(0, first + second), write(1, first - second);
  } else if constexpr (a == N) {
    odd_butterfly<T, N>(read, write);
  } else {
    // Coprime factors need no twiddles, if inputs and outputs go by the Chinese remainder theorem.
    constexpr std::size_t b = N / a;
    constexpr bool coprime = std::gcd(a, b) == 1;
    Complex<T> columns[b][a];
    unrolled<b>([&](std::size_t j) {
      butterfly<T, a>([&](std::size_t i) { return read((i * b + j * (coprime ? a : 1)) % N); },
                      [&](std::size_t i, const Complex<T>& value) { columns[j][i] = value; });
    });
    unrolled<a>([&]<class I>(I i) {
      Complex<T> row[b];
      unrolled<b>([&]<class J>(J j) {
        row[j] = turned<(coprime ? 0 : I::value * J::value), N>(columns[j][i]);
      });
      butterfly<T, b>([&](std::size_t j) { return row[j]; },
                      [&](std::size_t j, const Complex<T>& value) {
                        constexpr std::size_t down = coprime ? idempotent(b, N) : 1;
                        constexpr std::size_t across = coprime ? idempotent(a, N) : a;
                        write((i * down + j * across) % N, value);
                      });
    });
  }
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::fft
