#include "kernels/finite.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

template <class T>
bool all_finite(const T* values, std::size_t size) {
  // 0 * x is a zero for finite x and NaN otherwise, and NaN's bits survive an OR.
  simd::Batch<T> bits(T{0});
  simd::for_each_batch<T>(size, [&](std::size_t start, std::size_t count) {
    bits |= simd::load_first(values + start, count) * T{0};
  });
  return !xsimd::any(xsimd::isnan(bits));
}

}  // namespace

template <>
const FiniteKernels& FiniteKernels::on<simd::target>() {
  static constexpr FiniteKernels table{all_finite<float>, all_finite<double>};
  return table;
}

}  // namespace facsfast
