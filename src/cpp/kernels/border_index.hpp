// The pixel that a border mode shows at an index outside the image. Only kernels include this.
#pragma once

#include "facsfast/border.hpp"
#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Indices are whole numbers below 2^40 in size. A constant border gives the edge, for the caller
// to replace.
[[gnu::always_inline]] inline Doubles border_index(Doubles index, double length, Border border) {
  if (border == Border::constant || border == Border::edge || length == 1) {
    return xsimd::clip(index, Doubles(0.0), Doubles(length - 1));
  }
  const double turn = border == Border::symmetric ? 2 * length - 1 : 2 * length - 2;
  const double period = border == Border::wrap        ? length
                        : border == Border::symmetric ? turn + 1
                                                      : turn;
  // The half keeps the quotient clear of whole numbers, where rounding could tip it.
  const Doubles phase = index - period * xsimd::floor((index + 0.5) * (1 / period));
  return xsimd::select(phase < length, phase, turn - phase);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
