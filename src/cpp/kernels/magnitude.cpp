#include "kernels/magnitude.hpp"

#include <bit>

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

float largest(const float* values, std::size_t size) {
  // Without their sign, floats sort as their bits do, with NaN above infinity.
  simd::Ints bits(0);
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    const simd::Floats magnitudes = xsimd::abs(simd::load_first(values + start, count));
    bits = xsimd::max(bits, xsimd::bitwise_cast<std::int32_t>(magnitudes));
  });
  return std::bit_cast<float>(xsimd::reduce_max(bits));
}

}  // namespace

template <>
const MagnitudeKernels& MagnitudeKernels::on<simd::target>() {
  static constexpr MagnitudeKernels table{facsfast::largest};
  return table;
}

}  // namespace facsfast
