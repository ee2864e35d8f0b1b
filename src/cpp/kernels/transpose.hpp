// Transposes a square of floats held in vector registers. Only kernel source files include it.
#pragma once

#include <cstddef>
#include <utility>

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// The runs that start at Offset, Offset + 2 Run, ..., from two vectors in turn. xsimd 14.1's
// shuffle mistakes this for a zip when Run is 1.
template <std::size_t Run, std::size_t Offset, std::size_t... Lane>
[[gnu::always_inline]] inline Floats alternate_runs(Floats a, Floats b,
                                                    std::index_sequence<Lane...>) {
  return __builtin_shufflevector(
      a.data, b.data, (Offset + ((Lane & Run) != 0 ? Floats::size + Lane - Run : Lane))...);
}

// Swaps the off-diagonal blocks of side Run, then of each smaller power of two. xsimd's own
// transpose is not built from shuffles on every instruction set.
template <std::size_t Run = Floats::size / 2>
[[gnu::always_inline]] inline void transpose(Floats (&square)[Floats::size]) {
  constexpr std::make_index_sequence<Floats::size> each_lane{};
#pragma GCC unroll 16
  for (std::size_t row = 0; row < Floats::size; ++row) {
    if ((row & Run) != 0) continue;
    const Floats upper = square[row], lower = square[row + Run];
    square[row] = alternate_runs<Run, 0>(upper, lower, each_lane);
    square[row + Run] = alternate_runs<Run, Run>(upper, lower, each_lane);
  }
  if constexpr (Run > 1) transpose<Run / 2>(square);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
