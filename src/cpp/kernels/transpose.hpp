// Transposes a square of numbers held in vector registers. Only kernel source files include it.
#pragma once

#include <cstddef>
#include <utility>

#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// The runs that start at Offset, Offset + 2 Run, ..., from two vectors in turn. xsimd 14.1's
// shuffle mistakes this for a zip when Run is 1.
template <std::size_t Run, std::size_t Offset, class T, std::size_t... Lane>
[[gnu::always_inline]] inline Batch<T> alternate_runs(Batch<T> a, Batch<T> b,
                                                      std::index_sequence<Lane...>) {
  return __builtin_shufflevector(
      a.data, b.data, (Offset + ((Lane & Run) != 0 ? Batch<T>::size + Lane - Run : Lane))...);
}

// Swaps the off-diagonal blocks of side Run, then of each smaller power of two. xsimd's own
// transpose is not built from shuffles on every instruction set.
template <class T, std::size_t Run = Batch<T>::size / 2>
[[gnu::always_inline]] inline void transpose(Batch<T> (&square)[Batch<T>::size]) {
  constexpr std::make_index_sequence<Batch<T>::size> each_lane{};
#pragma GCC unroll 16
  for (std::size_t row = 0; row < Batch<T>::size; ++row) {
    if ((row & Run) != 0) continue;
    const Batch<T> upper = square[row], lower = square[row + Run];
    square[row] = alternate_runs<Run, 0>(upper, lower, each_lane);
    square[row + Run] = alternate_runs<Run, Run>(upper, lower, each_lane);
  }
  if constexpr (Run > 1) transpose<T, Run / 2>(square);
}

// Calls write(i, column i) for the square whose rows are read(i).
template <class T, class Read, class Write>
[[gnu::always_inline, gnu::flatten]] inline void transpose_between(const Read& read,
                                                                   const Write& write) {
  Batch<T> square[Batch<T>::size];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Batch<T>::size; ++i) square[i] = read(i);
  transpose(square);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Batch<T>::size; ++i) write(i, square[i]);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
