// The per-target layer under every kernel. Only kernel source files include it.
//
// The linker merges inline functions of one name, whatever flags each was built with. Kernels
// therefore live in an unnamed namespace, take raw pointers, and use no containers or exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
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

// One byte to each lane. xsimd's converting load goes through memory.
inline Floats load_bytes(const std::uint8_t* bytes) {
#if defined(__AVX512F__)
  return _mm512_cvtepi32_ps(
      _mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))));
#elif defined(__AVX2__)
  return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)));
#else
  std::int32_t four = 0;
  __builtin_memcpy(&four, bytes, sizeof four);
  const auto halves =
      xsimd::zip_lo(xsimd::bitwise_cast<std::uint8_t>(Ints(four)), Batch<std::uint8_t>(0));
  const auto words =
      xsimd::zip_lo(xsimd::bitwise_cast<std::uint16_t>(halves), Batch<std::uint16_t>(0));
  return xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(words));
#endif
}

struct FloatPairs {
  Floats first, second;
};

// One byte to each 16-bit lane.
inline Batch<std::uint16_t> load_bytes_as_words(const std::uint8_t* bytes) {
#if defined(__AVX512F__)
  return _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes)));
#elif defined(__AVX2__)
  return _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)));
#else
  std::uint64_t eight = 0;
  __builtin_memcpy(&eight, bytes, sizeof eight);
  return xsimd::bitwise_cast<std::uint16_t>(xsimd::zip_lo(
      xsimd::bitwise_cast<std::uint8_t>(Batch<std::uint64_t>(eight)), Batch<std::uint8_t>(0)));
#endif
}

// The first half of the lanes, and the second.
inline FloatPairs to_floats(Batch<std::uint16_t> words) {
#if defined(__AVX512F__)
  return {_mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm512_castsi512_si256(words))),
          _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(words, 1)))};
#elif defined(__AVX2__)
  return {_mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm256_castsi256_si128(words))),
          _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(_mm256_extracti128_si256(words, 1)))};
#else
  const Batch<std::uint16_t> zero(0);
  return {xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(xsimd::zip_lo(words, zero))),
          xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(xsimd::zip_hi(words, zero)))};
#endif
}

// values[index] and values[index + 1] in each lane. One 8-byte load serves both, which halves
// the cost of two gathers.
inline FloatPairs gather_pairs(const float* values, Ints index) {
  constexpr std::size_t lanes = Floats::size;
  alignas(Ints) std::int32_t at[lanes];
  index.store_aligned(at);
  const auto load_pairs = [&]<std::size_t... lane>(std::size_t first,
                                                   std::index_sequence<lane...>) {
    const auto pair_at = [&](std::size_t i) {
      double pair = 0;
      __builtin_memcpy(&pair, values + at[i], sizeof pair);
      return pair;
    };
    return xsimd::bitwise_cast<float>(Doubles(pair_at(first + lane)...));
  };
  const Floats low = load_pairs(0, std::make_index_sequence<lanes / 2>{});
  const Floats high = load_pairs(lanes / 2, std::make_index_sequence<lanes / 2>{});
  return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
    return FloatPairs{__builtin_shufflevector(low.data, high.data, (2 * lane)...),
                      __builtin_shufflevector(low.data, high.data, (2 * lane + 1)...)};
  }(std::make_index_sequence<lanes>{});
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
