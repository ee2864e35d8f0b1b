// Cuts a row into tiles whose widths are constants, so that sums stay in registers. Only kernel
// source files include it.
#pragma once

#include <cstddef>

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Calls body<width>(first) over [first, count): tiles of `Widest`, then one narrower one if any
// is left.
template <std::size_t Widest, class Body>
[[gnu::always_inline]] inline void for_each_tile(std::size_t count, const Body& body,
                                                 std::size_t first = 0) {
  for (; first + Widest <= count; first += Widest) {
    body.template operator()<Widest>(first);
  }
  if constexpr (Widest > 1) {
    if (first < count) for_each_tile<Widest - 1>(count, body, first);
  }
}

constexpr std::size_t double_vectors(std::size_t count) {
  return (count + Doubles::size - 1) / Doubles::size;
}

// The widest tile of which four rows fit in the registers.
constexpr std::size_t tile_vectors = Doubles::size == 8 ? 4 : 2;

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
