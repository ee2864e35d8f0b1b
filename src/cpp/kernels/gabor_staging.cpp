#include "kernels/gabor_staging.hpp"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/border_index.hpp"

namespace facsfast::gabor {
namespace {

using simd::Batch;

constexpr std::size_t longest_vector_stride = 4;

// The pixel seen at any position of an axis, or -1 beyond a constant border.
[[gnu::always_inline]] inline std::ptrdiff_t pixel_at(std::ptrdiff_t position, Border border,
                                                      std::size_t size) {
  if (position >= 0 && position < signed_size(size)) return position;
  if (border == Border::constant) return -1;
  const simd::Doubles wanted(static_cast<double>(position));
  return static_cast<std::ptrdiff_t>(
      simd::border_index(wanted, static_cast<double>(size), border).first());
}

template <class T, class Pixel>
struct Leveller {
  using Wide = std::common_type_t<T, Pixel>;  // the offset goes before any precision does

  explicit Leveller(Levels levels)
      : offset(static_cast<Wide>(levels.offset)), gain(static_cast<Wide>(levels.gain)) {}
  T operator()(Wide pixel) const { return static_cast<T>((pixel - offset) * gain); }

  Wide offset, gain;
};

// Sorts `count` whole groups of Stride adjacent pixels by phase. The compiler vectorises it.
template <std::size_t Stride, class T, class Pixel>
void copy_run(const Pixel* __restrict pixels, std::size_t count, Leveller<T, Pixel> level,
              std::size_t stride, std::size_t slots, T* __restrict staged) {
  if constexpr (Stride < longest_vector_stride) {
    if (stride > Stride) return copy_run<Stride + 1>(pixels, count, level, stride, slots, staged);
  }
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::size_t slot = 0; slot < count; ++slot) {
#pragma GCC unroll 4
    for (std::size_t phase = 0; phase < Stride; ++phase) {
      staged[phase * slots + slot] = level(pixels[slot * Stride + phase]);
    }
  }
}

template <class Pixel, class T>
void stage_from(const GaborImage& image, const Lines& rows, Range chosen, const Lines& columns,
                Levels levels, T* staged) {
  const Leveller<T, Pixel> level(levels);
  const auto fill = static_cast<T>((image.fill - levels.offset) * levels.gain);
  const std::size_t pitch = columns.count, stride = columns.stride, slots = pitch / columns.phases;
  // The slots first ... end - 1 of every phase hold adjacent pixels from inside the image.
  std::size_t first = 0, end = 0;
  if (image.column_step == 1 && stride <= longest_vector_stride && columns.phases == stride) {
    first = (columns.before(0) + stride - 1) / stride;
    end = std::max(first, columns.before(signed_size(image.columns)) / stride);
  }

  // The other slots are filled a few rows at a time, which suits column-major images too.
  constexpr std::size_t block = 8;
  for (std::size_t top = 0; top < chosen.count; top += block) {
    const std::size_t height = std::min(block, chosen.count - top);
    T* target = staged + top * pitch;
    const Pixel* sources[block];
    bool outside[block];
    for (std::size_t i = 0; i < height; ++i) {
      const std::ptrdiff_t row =
          pixel_at(rows.position(chosen.first + top + i), image.border, image.rows);
      outside[i] = row < 0;
      sources[i] = static_cast<const Pixel*>(image.pixels) + (row < 0 ? 0 : row) * image.row_step;
      if (first == end) continue;
      copy_run<1>(sources[i] + (columns.start + signed_size(first * stride)), end - first, level,
                  stride, slots, target + i * pitch + first);
    }
    const auto gather = [&](std::size_t slot) {
      for (std::size_t phase = 0; phase < columns.phases; ++phase) {
        const std::ptrdiff_t column = pixel_at(columns.start + signed_size(slot * stride + phase),
                                               image.border, image.columns);
        const std::ptrdiff_t at = column * image.column_step;
        T* cell = target + phase * slots + slot;
#pragma GCC unroll 8
        for (std::size_t i = 0; i < block; ++i) {
          if (i < height) cell[i * pitch] = column < 0 ? fill : level(sources[i][at]);
        }
      }
    };
    for (std::size_t slot = 0; slot < first; ++slot) gather(slot);
    for (std::size_t slot = end; slot < slots; ++slot) gather(slot);
    for (std::size_t i = 0; i < height; ++i) {
      for (std::size_t x = 0; outside[i] && x < pitch; ++x) target[i * pitch + x] = fill;
    }
  }
}

template <class T>
void stage(const GaborImage& image, const Lines& rows, Range chosen, const Lines& columns,
           Levels levels, T* staged) {
  switch (image.type) {
    case GaborImage::Type::uint8:
      return stage_from<std::uint8_t>(image, rows, chosen, columns, levels, staged);
    case GaborImage::Type::uint16:
      return stage_from<std::uint16_t>(image, rows, chosen, columns, levels, staged);
    case GaborImage::Type::float32:
      return stage_from<float>(image, rows, chosen, columns, levels, staged);
    case GaborImage::Type::float64:
      return stage_from<double>(image, rows, chosen, columns, levels, staged);
  }
}

template <class T>
Extremes extremes(const T* values, std::size_t size) {
  Batch<T> low(values[0]), high(values[0]), faults(T{0});
  simd::for_each_batch<T>(size, [&](std::size_t start, std::size_t count) {
    const Batch<T> batch = simd::load_first(values + start, count, values[0]);
    low = xsimd::min(low, batch), high = xsimd::max(high, batch);
    faults |= batch * T{0};  // NaN unless finite, and NaN's bits survive an OR
  });
  return {xsimd::reduce_min(low), xsimd::reduce_max(high), !xsimd::any(xsimd::isnan(faults))};
}

template <class T>
void relevel(T* values, std::size_t size, Levels levels) {
  const Leveller<T, T> level(levels);
  simd::for_each_batch<T>(size, [&](std::size_t start, std::size_t count) {
    const Batch<T> batch = simd::load_first(values + start, count);
    const Batch<T> levelled = (batch - level.offset) * level.gain;
    simd::store_first(xsimd::select(xsimd::isfinite(batch), levelled, Batch<T>(T{0})),
                      values + start, count);
  });
}

template <class T>
void peaks(const T* values, std::size_t rows, std::size_t columns, double* out) {
  for (std::size_t top = 0; top < rows; top += peak_block) {
    for (std::size_t left = 0; left < columns; left += peak_block) {
      Batch<T> largest(T{0});
      for (std::size_t y = top; y < top + peak_block; ++y) {
        for (std::size_t x = 0; x < peak_block; x += Batch<T>::size) {
          const T* at = values + y * columns + left + x;
          largest = xsimd::max(largest, xsimd::abs(Batch<T>::load_unaligned(at)));
        }
      }
      *out++ = xsimd::reduce_max(largest);
    }
  }
}

}  // namespace

template <class T>
template <InstructionSet>
const StagingKernels<T>& StagingKernels<T>::on() {
  static constexpr StagingKernels table{gabor::stage<T>, gabor::extremes<T>, gabor::relevel<T>,
                                        gabor::peaks<T>};
  return table;
}

template const StagingKernels<float>& StagingKernels<float>::on<simd::target>();
template const StagingKernels<double>& StagingKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
