// What the kernels that read a grid share. Only kernels include this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "facsfast/interpolation.hpp"
#include "kernels/simd.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

// Calls body(T{}) for the T that `type` names.
template <class Body>
auto with_type(SampleType type, const Body& body) {
  switch (type) {
    case SampleType::uint8:
      return body(std::uint8_t{});
    case SampleType::uint16:
      return body(std::uint16_t{});
    case SampleType::float32:
      return body(float{});
    default:
      return body(double{});
  }
}

using NarrowWords [[gnu::vector_size(Doubles::size * 4)]] = std::int32_t;

// One element offset for each lane.
struct LaneOffsets {
  alignas(Doubles) std::int64_t at[Doubles::size];

  // From whole numbers below 2^51 in size: adding 1.5 * 2^52 leaves them in the lowest bits.
  [[gnu::always_inline]] void set(Doubles whole) {
    const Doubles shift(0x1.8p52);
    (xsimd::bitwise_cast<std::int64_t>(whole + shift) - xsimd::bitwise_cast<std::int64_t>(shift))
        .store_aligned(at);
    asm volatile("" : "+m"(at));  // loads from memory are cheaper than extracting lanes
  }

  template <class T>
  [[gnu::always_inline]] Doubles gather(const T* values) const {
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
      using Element = std::conditional_t<std::is_integral_v<T>, std::int32_t, T>;
      using Narrow [[gnu::vector_size(Doubles::size * sizeof(Element))]] = Element;
      return Doubles(__builtin_convertvector(Narrow{values[at[lane]]...}, Doubles::register_type));
    }(std::make_index_sequence<Doubles::size>{});
  }

  // Each lane's element and the next one, which one load serves.
  template <class T>
  [[gnu::always_inline]] void gather_pairs(const T* values, Doubles* out) const {
    constexpr std::size_t lanes = Doubles::size;
    using Register = Doubles::register_type;
    const auto load = [&]<class Pair>(Pair pair, std::size_t lane) {
      __builtin_memcpy(&pair, values + at[lane], sizeof pair);
      return pair;
    };
    [&]<std::size_t... lane>(std::index_sequence<lane...>) {
      if constexpr (std::is_integral_v<T>) {
        using Pair = std::conditional_t<sizeof(T) == 1, std::uint16_t, std::int32_t>;
        const NarrowWords pairs{load(Pair{}, lane)...};
        constexpr int bits = 8 * sizeof(T), one_element = std::numeric_limits<T>::max();
        out[0] = __builtin_convertvector(pairs & one_element, Register);
        out[1] = __builtin_convertvector(pairs >> bits & one_element, Register);
      } else if constexpr (sizeof(T) == 4) {
        const auto pairs = xsimd::bitwise_cast<float>(Doubles(load(0.0, lane)...)).data;
        out[0] =
            __builtin_convertvector(__builtin_shufflevector(pairs, pairs, (2 * lane)...), Register);
        out[1] = __builtin_convertvector(__builtin_shufflevector(pairs, pairs, (2 * lane + 1)...),
                                         Register);
      } else {
        const Register even = joined<lanes, 0>(values), odd = joined<lanes, 1>(values);
        out[0] = __builtin_shufflevector(even, odd, (lane % 2 == 0 ? lane : lanes + lane - 1)...);
        out[1] = __builtin_shufflevector(even, odd, (lane % 2 == 0 ? lane + 1 : lanes + lane)...);
      }
    }(std::make_index_sequence<lanes>{});
  }

 private:
  // The pairs of lanes First, First + 2 and so on, as one vector of Size doubles.
  template <std::size_t Size, std::size_t First>
  [[gnu::always_inline]] auto joined(const double* values) const {
    if constexpr (Size == 2) {
      double __attribute__((vector_size(16))) pair;
      __builtin_memcpy(&pair, values + at[First], sizeof pair);
      return pair;
    } else {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return __builtin_shufflevector(joined<Size / 2, First>(values),
                                       joined<Size / 2, First + Size / 2>(values), i...);
      }(std::make_index_sequence<Size>{});
    }
  }
};

// Any position, NaN too, as one that border_index can take.
[[gnu::always_inline]] inline Doubles tamed(Doubles position) {
  const Doubles farthest(0x1p39);
  return xsimd::select(xsimd::abs(position) < farthest, position,
                       xsimd::copysign(farthest, position));
}

// Calls body(positions, pixel, count) for each vector of a tile. `positions(axis)` loads that
// axis, and its lanes beyond `count` repeat the last. `pixel` counts from the canvas's start.
template <class Body>
[[gnu::always_inline]] inline void for_each_position(const Tile tile, std::size_t dimensions,
                                                     std::size_t canvas_columns, const Body& body) {
  double* const axes[]{tile.xs, tile.ys, tile.zs};
  for (std::size_t row = 0; row < tile.rows; ++row) {
    const std::size_t start = row * tile.stride,
                      pixel = (tile.top + row) * canvas_columns + tile.left;
    for (std::size_t column = tile.columns; column % Doubles::size != 0; ++column) {
      for (std::size_t axis = 0; axis < dimensions; ++axis) {
        axes[axis][start + column] = axes[axis][start + column - 1];
      }
    }
    for (std::size_t column = 0; column < tile.columns; column += Doubles::size) {
      const std::size_t left = tile.columns - column;
      const auto positions = [&](std::size_t axis) {
        return Doubles::load_aligned(axes[axis] + start + column);
      };
      body(positions, pixel + column, left < Doubles::size ? left : Doubles::size);
    }
  }
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
