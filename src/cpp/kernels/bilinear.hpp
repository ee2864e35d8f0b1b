// Bilinear samples of a float picture, a position to a lane. Only kernel source files include it.
#pragma once

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Positions are not negative. The next row and column after each are read too.
inline Floats bilinear(const float* values, std::size_t stride, Floats x, Floats y) {
  const Ints column = xsimd::to_int(x), row = xsimd::to_int(y);
  const Floats across = x - xsimd::to_float(column), down = y - xsimd::to_float(row);
  const Ints index = row * Ints(static_cast<std::int32_t>(stride)) + column;
  const auto along = [&](const float* first) {
    const auto [left, next] = gather_pairs(first, index);
    return left + (next - left) * across;
  };
  const Floats upper = along(values), lower = along(values + stride);
  return upper + (lower - upper) * down;
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
