// The inner loops of direct filtering. Only kernel source files include it.
//
// Real taps are even and imaginary ones odd, so both passes add or subtract the two sides first and
// multiply half as often. The first pass reads staged pixels. It leaves planes in strips one vector
// wide, so that the second, down the columns, reads aligned memory in order.
#pragma once

#include <cstddef>

#include "kernels/gabor_taps.hpp"
#include "kernels/gabor_tile.hpp"
#include "kernels/load_once.hpp"
#include "kernels/simd.hpp"

namespace facsfast::gabor {
inline namespace FACSFAST_TARGET {

using simd::Batch;

// Decides how many rows can be filtered at once with every running sum in a register.
constexpr bool has_32_registers =
    simd::target == InstructionSet::avx512 || simd::target == InstructionSet::neon;

// Calls body<size>(start) over the range: blocks of Size, then of smaller powers of two.
template <std::size_t Size, class Body>
[[gnu::always_inline]] inline void for_each_block(Range range, const Body& body) {
  const std::size_t end = range.first + range.count;
  std::size_t start = range.first;
  for (; start + Size <= end; start += Size) body.template operator()<Size>(start);
  if constexpr (Size > 1) for_each_block<Size / 2>({start, end - start}, body);
}

// One vector of outputs on each of Size rows, which are `pitch` apart.
template <class T, std::size_t Size, std::size_t Filters>
[[gnu::always_inline]] inline void filter_pixels(const PixelTaps<T>& filter, const T* pixels,
                                                 std::size_t pitch,
                                                 Batch<T> (&sums)[Size][Filters]) {
  const T* tap = filter.taps;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Size; ++i) {
    const Batch<T> centre = simd::load_once(pixels + i * pitch + filter.offsets[0]);
#pragma GCC unroll 9
    for (std::size_t f = 0; f < Filters; ++f) sums[i][f] = centre * tap[f];
  }
  for (std::ptrdiff_t t = 1; t <= signed_size(filter.radius); ++t) {
    tap += Filters;
    const T *ahead = pixels + filter.offsets[t], *behind = pixels + filter.offsets[-t];
    Batch<T> even[Size], odd[Size];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Size; ++i) {
      const Batch<T> after = simd::load_once(ahead + i * pitch);
      const Batch<T> before = simd::load_once(behind + i * pitch);
      even[i] = after + before, odd[i] = after - before;
    }
#pragma GCC unroll 36
    for (std::size_t k = 0; k < Filters * Size; ++k) {
      const std::size_t f = k / Size, i = k % Size;
      const bool imaginary = f > 0 && (Filters - f) % 2 == 1;
      sums[i][f] = xsimd::fma(imaginary ? odd[i] : even[i], Batch<T>(tap[f]), sums[i][f]);
    }
  }
}

// What the second pass applies to what.
enum class Pass {
  real_plane,  // the complex taps and the envelope, to a real plane
  real_taps,   // the real taps, to a complex plane
  complex,     // the complex taps, to a complex plane
};

// Each part of the plane under the real and the imaginary taps. A real plane has no second part,
// and its place in `cosine` takes the result of the envelope.
template <class T>
struct ColumnSums {
  Batch<T> cosine[2], sine[2];
};

// Size outputs down one strip, `stride` rows apart, of which the first is centred on `centre`.
template <Pass Which, class T, std::size_t Size>
[[gnu::always_inline]] inline void filter_columns(const ColumnTaps<T>& filter, const T* centre,
                                                  std::size_t stride, ColumnSums<T> (&sums)[Size]) {
  constexpr std::size_t lanes = Batch<T>::size, parts = Which == Pass::real_plane ? 1 : 2;
  constexpr std::size_t row = parts * lanes;
  const std::size_t step = stride * row;
  const T *tap = filter.taps, *below = centre, *above = centre;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Size; ++i) {
    const T* at = centre + i * step;
    sums[i].cosine[0] = Batch<T>::load_aligned(at) * tap[0];
    sums[i].cosine[1] = Batch<T>::load_aligned(at + row - lanes) * tap[parts == 1 ? 2 : 0];
    sums[i].sine[0] = sums[i].sine[1] = Batch<T>(T{0});
  }
  const auto add = [&](std::size_t i, std::size_t part, Batch<T> after, Batch<T> before,
                       const T* weights) __attribute__((always_inline)) {
    ColumnSums<T>& sum = sums[i];
    sum.cosine[part] = xsimd::fma(after + before, Batch<T>(weights[0]), sum.cosine[part]);
    if constexpr (Which != Pass::real_taps) {
      sum.sine[part] = xsimd::fma(after - before, Batch<T>(weights[1]), sum.sine[part]);
    }
    if constexpr (Which == Pass::real_plane) {
      sum.cosine[1] = xsimd::fma(after + before, Batch<T>(weights[2]), sum.cosine[1]);
    }
  };

  std::size_t left = filter.radius;
  // Loads limit this loop, and at stride 1 two successive taps share nearly all of theirs.
  for (; has_32_registers && stride == 1 && left >= 2; left -= 2) {
#pragma GCC unroll 2
    for (std::size_t part = 0; part < parts; ++part) {
      const T *down = below + row + part * lanes, *up = above - 2 * row + part * lanes;
      Batch<T> after = simd::load_once(down), before = simd::load_once(up);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Size; ++i) {
        const Batch<T> next_before = simd::load_once(up + (i + 1) * row);
        add(i, part, after, next_before, tap + 3);
        after = simd::load_once(down + (i + 1) * row);
        add(i, part, after, before, tap + 6);
        before = next_before;
      }
    }
    below += 2 * row, above -= 2 * row, tap += 6;
  }
  for (; left > 0; --left) {
    below += row, above -= row, tap += 3;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < Size * parts; ++k) {
      const std::size_t at = k / parts * step + k % parts * lanes;
      add(k / parts, k % parts, simd::load_once(below + at), simd::load_once(above + at), tap);
    }
  }
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::gabor
