// The per-target layer under every kernel. Only kernel source files include it.
//
// The linker merges inline functions of one name, whatever flags each was built with. Kernels
// therefore live in an unnamed namespace, take raw pointers, and use no containers or exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <xsimd/xsimd.hpp>

#include "facsfast/runtime.hpp"

namespace facsfast::simd {
inline namespace FACSFAST_TARGET {

constexpr InstructionSet target = InstructionSet::FACSFAST_TARGET;

template <class T>
using Batch = xsimd::batch<T>;
using Floats = Batch<float>;
using Doubles = Batch<double>;
using Ints = Batch<std::int32_t>;

// The first `count` values, count <= lanes, with `fill` in the other lanes.
template <class T>
Batch<T> load_first(const T* values, std::size_t count, T fill = T{}) {
  if (count == Batch<T>::size) return Batch<T>::load_unaligned(values);
  alignas(Batch<T>) T lanes[Batch<T>::size];
  for (std::size_t i = 0; i < Batch<T>::size; ++i) lanes[i] = i < count ? values[i] : fill;
  return Batch<T>::load_aligned(lanes);
}

// Stores the first `count` lanes, count <= lanes.
template <class T>
void store_first(Batch<T> batch, T* values, std::size_t count) {
  if (count == Batch<T>::size) return batch.store_unaligned(values);
  alignas(Batch<T>) T lanes[Batch<T>::size];
  batch.store_aligned(lanes);
  for (std::size_t i = 0; i < Batch<T>::size; ++i) {
    if (i < count) values[i] = lanes[i];
  }
}

// Calls body(start, count) over [0, size): whole vectors, then one short one if any is left.
template <class T, class Body>
[[gnu::always_inline, gnu::flatten]] inline void for_each_batch(std::size_t size,
                                                                const Body& body) {
  constexpr std::size_t lanes = Batch<T>::size;
  std::size_t start = 0;
  for (; start + lanes <= size; start += lanes) body(start, lanes);
  if (start < size) body(start, size - start);
}

}  // namespace FACSFAST_TARGET
}  // namespace facsfast::simd
