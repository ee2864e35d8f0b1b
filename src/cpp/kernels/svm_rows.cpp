#include "kernels/svm_rows.hpp"

#include <numbers>

#include "kernels/simd.hpp"
#include "kernels/svm_terms.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

template <class Term, class T, std::size_t Count>
[[gnu::flatten]] void sweep_group(const double* sample, const T* vectors, std::size_t stride,
                                  std::size_t length, double* sums) {
  Doubles totals[Count];
#pragma GCC unroll 8
  for (auto& total : totals) total = Doubles(0.0);
  std::size_t f = 0;
  for (; f + lanes <= length; f += lanes) {
    const Doubles x = Doubles::load_unaligned(sample + f);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Count; ++v) {
      totals[v] = Term::add(x, simd::load_doubles(vectors + v * stride + f), totals[v]);
    }
  }
  double results[Count];
#pragma GCC unroll 8
  for (std::size_t v = 0; v < Count; ++v) results[v] = xsimd::reduce_add(totals[v]);
  for (; f < length; ++f) {
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Count; ++v) {
      results[v] =
          Term::add(Doubles(sample[f]), Doubles(vectors[v * stride + f]), Doubles(results[v]))
              .first();
    }
  }
#pragma GCC unroll 8
  for (std::size_t v = 0; v < Count; ++v) sums[v] = results[v];
}

template <class Term, class T>
void sweep(const double* sample, const T* vectors, std::size_t count, std::size_t stride,
           std::size_t length, double* sums) {
  std::size_t v = 0;
  for (; v + swept_together <= count; v += swept_together) {
    sweep_group<Term, T, swept_together>(sample, vectors + v * stride, stride, length, sums + v);
  }
  for (; v < count; ++v) {
    sweep_group<Term, T, 1>(sample, vectors + v * stride, stride, length, sums + v);
  }
}

template <std::size_t Rows, class T>
void add_deviations(const T* origin, const T* rows, std::size_t stride, std::size_t length,
                    double* __restrict sums, double* __restrict squares) {
  for (std::size_t f = 0; f < length; ++f) {
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const double deviation = static_cast<double>(rows[r * stride + f]) - origin[f];
      sums[f] += deviation;
      squares[f] += deviation * deviation;
    }
  }
}

// Deviations are taken from the first row, which bounds the cancellation by `count` ulp.
template <class T>
void moments(const T* rows, std::size_t count, std::size_t stride, std::size_t length,
             double* means, double* variances) {
  for (std::size_t f = 0; f < length; ++f) means[f] = variances[f] = 0;
  std::size_t r = 0;
  for (; r + 8 <= count; r += 8) {
    add_deviations<8>(rows, rows + r * stride, stride, length, means, variances);
  }
  for (; r < count; ++r)
    add_deviations<1>(rows, rows + r * stride, stride, length, means, variances);
  const auto size = static_cast<double>(count);
  for (std::size_t f = 0; f < length; ++f) {
    const double shift = means[f] / size;
    means[f] = rows[f] + shift;
    variances[f] = variances[f] / size - shift * shift;
  }
}

// exp x for x <= 0 within 2 ulp, in half of xsimd's time. Results below 1e-300 become 0.
Doubles exp_of_negative(Doubles x) {
  // Adding this rounds to a whole number, and leaves that number's biased exponent in the low bits.
  constexpr double rounder = 0x1.8p52 + 1023;
  const Doubles biased = xsimd::fma(x, Doubles(std::numbers::log2e), Doubles(rounder));
  const Doubles whole = biased - rounder;
  const Doubles r = xsimd::fnma(whole, Doubles(0x1.a39ef35793c76p-33),
                                xsimd::fnma(whole, Doubles(0x1.62e42feep-1), x));
  // Taylor's series to r^12, with its even and odd terms in separate chains.
  const Doubles r2 = r * r;
  Doubles even(1.0 / 479001600), odd(1.0 / 39916800);
  constexpr double factorials[] = {3628800, 362880, 40320, 5040, 720, 120, 24, 6};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 8; i += 2) {
    even = xsimd::fma(even, r2, Doubles(1 / factorials[i]));
    odd = xsimd::fma(odd, r2, Doubles(1 / factorials[i + 1]));
  }
  const Doubles tail = xsimd::fma(odd, r, xsimd::fma(even, r2, Doubles(0.5)));
  const Doubles scale =
      xsimd::bitwise_cast<double>(xsimd::bitwise_cast<std::uint64_t>(biased) << 52);
  return xsimd::select(x > -690.0, xsimd::fma(xsimd::fma(tail, r2, r), scale, scale), Doubles(0.0));
}

Doubles power(Doubles base, int degree) {
  Doubles result(1.0);
  for (; degree > 0; degree /= 2, base *= base) {
    if (degree % 2 == 1) result *= base;
  }
  return result;
}

template <class Function>
[[gnu::flatten]] bool transform(double* values, std::size_t size, const Function& function) {
  Doubles bits(0.0);  // 0 * x is a zero for finite x, and a NaN's bits survive an OR
  simd::for_each_batch<double>(size, [&](std::size_t start, std::size_t count) {
    const Doubles sum = simd::load_first(values + start, count);
    bits |= sum * 0.0;
    simd::store_first(function(sum), values + start, count);
  });
  return !xsimd::any(xsimd::isnan(bits));
}

bool apply_kernel(const KernelFunction& kernel, double* values, std::size_t size) {
  const double gamma = kernel.gamma, constant = kernel.constant;
  const int degree = kernel.degree;
  switch (kernel.form) {
    case KernelForm::polynomial:
      return transform(values, size,
                       [=](Doubles p) { return power(p * gamma + constant, degree); });
    case KernelForm::sigmoid:
      return transform(values, size, [=](Doubles p) { return xsimd::tanh(p * gamma + constant); });
    case KernelForm::gaussian:
      return transform(values, size, [=](Doubles d2) { return exp_of_negative(d2 * -gamma); });
    case KernelForm::inverse_quadratic:
      return transform(values, size, [=](Doubles d2) { return constant / (d2 + constant); });
    case KernelForm::distance:
      return transform(values, size, [=](Doubles d2) { return d2 * -gamma; });
    default:
      return transform(values, size, [](Doubles value) { return value; });
  }
}

bool round_to_floats(const double* values, std::size_t size, float* rounded) {
  unsigned faults = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const auto value = static_cast<float>(values[i]);
    rounded[i] = value;
    faults |= value * 0.0F == 0.0F ? 0U : 1U;
  }
  return faults == 0;
}

template <class T>
constexpr RowKernels<T> row_kernels{sweep<simd::Product, T>, sweep<simd::SquaredDistance, T>,
                                    moments<T>};

}  // namespace

template <>
const SvmRowKernels& SvmRowKernels::on<simd::target>() {
  static constexpr SvmRowKernels table{row_kernels<float>, row_kernels<double>, apply_kernel,
                                       round_to_floats};
  return table;
}

}  // namespace facsfast
