#include "kernels/gabor_response.hpp"

#include <algorithm>

#include "kernels/gabor_passes.hpp"
#include "kernels/transpose.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t pixel_block = 4;

template <class T>
[[gnu::always_inline]] inline void store(const ResponseTile<T>& tile, std::size_t y, std::size_t x,
                                         Batch<T> re, Batch<T> im) {
  const std::size_t at = y * tile.row_step + x, count = std::min(Batch<T>::size, tile.columns - x);
  const auto [cosine, sine] = tile.factor;
  simd::store_first(re * cosine + tile.constant[0] - im * sine, tile.real + at, count);
  simd::store_first(im * cosine + tile.constant[1] + re * sine, tile.imaginary + at, count);
}

template <class T>
[[gnu::flatten]] void separable(const ResponseTile<T>& whole, const PixelTaps<T>& row_taps,
                                const ColumnTaps<T>& column_taps, T* plane) {
  constexpr std::size_t lanes = Batch<T>::size;
  // Copies, which no store can change.
  const ResponseTile<T> tile = whole;
  const PixelTaps<T> across = row_taps;
  const ColumnTaps<T> down = column_taps;
  const std::size_t lines = tile.rows + 2 * down.radius;
  const auto cell = [&](std::size_t line, std::size_t x) {
    return plane + 2 * (x * lines + line * lanes);
  };
  for_each_block<pixel_block>({0, lines}, [&]<std::size_t Size>(std::size_t line) {
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      Batch<T> sums[Size][2];
      filter_pixels(across, tile.staged + line * tile.pitch + x, tile.pitch, sums);
#pragma GCC unroll 16
      for (std::size_t k = 0; k < 2 * Size; ++k) {
        sums[k / 2][k % 2].store_aligned(cell(line, x) + k * lanes);
      }
    }
  });
  constexpr std::size_t block = has_32_registers ? 4 : 2;
  for_each_block<block>({0, tile.rows}, [&]<std::size_t Size>(std::size_t y) {
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      ColumnSums<T> sums[Size];
      filter_columns<Pass::complex>(down, cell(y + down.radius, x), 1, sums);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Size; ++i) {
        const auto& [cosine, sine] = sums[i];
        store(tile, y + i, x, cosine[0] - sine[1], cosine[1] + sine[0]);
      }
    }
  });
}

template <class T>
[[gnu::flatten]] void dense(const ResponseTile<T>& whole, const PixelTaps<T>& taps) {
  const ResponseTile<T> tile = whole;
  for_each_block<pixel_block>({0, tile.rows}, [&]<std::size_t Size>(std::size_t y) {
    for (std::size_t x = 0; x < tile.columns; x += Batch<T>::size) {
      Batch<T> sums[Size][2];
      filter_pixels(taps, tile.staged + y * tile.pitch + x, tile.pitch, sums);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Size; ++i) store(tile, y + i, x, sums[i][0], sums[i][1]);
    }
  });
}

// The plane is held in strips of columns, one to a lane, and `signal` takes one strip of rows.
template <class T>
struct Plane : PlaneTransform<T> {
  static constexpr std::size_t lanes = Batch<T>::size, sample = 2 * lanes;

  static const fft::Kernels<T>& ffts() { return fft::Kernels<T>::template on<simd::target>(); }

  T* cell(std::size_t y, std::size_t x) const {
    return this->plane + 2 * x * this->down.length + y * sample;
  }

  static void transpose_samples(const T* source, T* target) {
    for (std::size_t part = 0; part < sample; part += lanes) {
      simd::transpose_between<T>(
          [&](std::size_t i) { return Batch<T>::load_aligned(source + i * sample + part); },
          [&](std::size_t i, Batch<T> values) { values.store_aligned(target + i * sample + part); });
    }
  }

  void transform_columns(const T* values) const {
    const std::size_t rows = this->down.length, columns = this->across.length;
    for (std::size_t x = 0; x < columns; x += lanes) {
      T* strip = cell(0, x);
      for (std::size_t y = 0; y < rows; ++y) {
        Batch<T>::load_aligned(values + y * columns + x).store_aligned(strip + y * sample);
        Batch<T>(T{0}).store_aligned(strip + y * sample + lanes);
      }
      ffts().forward(this->down, strip);
    }
  }

  void transform_rows(std::size_t top) const {
    for (std::size_t x = 0; x < this->across.length; x += lanes) {
      transpose_samples(cell(top, x), this->signal + x * sample);
    }
    ffts().forward(this->across, this->signal);
  }
};

template <class T>
void spectrum(const PlaneTransform<T>& transform, T* values) {
  constexpr std::size_t lanes = Batch<T>::size;
  const Plane<T> plane{transform};
  plane.transform_columns(values);
  for (std::size_t top = 0; top < plane.down.length; top += lanes) {
    plane.transform_rows(top);
    // The even real part gives the real part here, and the odd imaginary part the other.
    for (std::size_t x = 0; x < plane.across.length; ++x, values += lanes) {
      const T* at = plane.signal + 2 * x * lanes;
      (Batch<T>::load_aligned(at) - Batch<T>::load_aligned(at + lanes)).store_aligned(values);
    }
  }
}

template <class T>
void by_fft(const ResponseTile<T>& whole, const PlaneTransform<T>& transform, const T* spectrum) {
  constexpr std::size_t lanes = Batch<T>::size;
  const ResponseTile<T> tile = whole;
  const Plane<T> plane{transform};
  plane.transform_columns(tile.staged);
  for (std::size_t top = 0; top < plane.down.length; top += lanes) {
    plane.transform_rows(top);
    plane.ffts().weighted_inverse(plane.across, spectrum + top * plane.across.length, lanes,
                                  plane.signal);
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      plane.transpose_samples(plane.signal + 2 * (tile.column_radius + x) * lanes, plane.cell(top, x));
    }
  }
  alignas(Batch<T>) T ones[lanes];
  Batch<T>(T{1}).store_aligned(ones);
  for (std::size_t x = 0; x < tile.columns; x += lanes) {
    plane.ffts().weighted_inverse(plane.down, ones, 0, plane.cell(0, x));
  }
  for (std::size_t y = 0; y < tile.rows; ++y) {
    for (std::size_t x = 0; x < tile.columns; x += lanes) {
      const T* at = plane.cell(tile.row_radius + y, x);
      store(tile, y, x, Batch<T>::load_aligned(at), Batch<T>::load_aligned(at + lanes));
    }
  }
}

template <class T>
void spread(const T* line, const T* weights, std::size_t taps, T* out, std::size_t size) {
  simd::for_each_batch<T>(size, [&](std::size_t x, std::size_t count) {
    Batch<T> sum = simd::load_first(out + x, count, out[x]);
    if (xsimd::all(xsimd::isnan(sum))) return;
    for (std::size_t t = 0; t < taps; ++t) {
      if (weights[t] != 0) sum += Batch<T>::load_unaligned(line + x + taps - 1 - t) * weights[t];
    }
    simd::store_first(sum, out + x, count);
  });
}

}  // namespace

template <class T>
template <InstructionSet>
const ResponseKernels<T>& ResponseKernels<T>::on() {
  static constexpr ResponseKernels table{gabor::separable<T>, gabor::dense<T>, gabor::spectrum<T>,
                                         gabor::by_fft<T>, gabor::spread<T>};
  return table;
}

template const ResponseKernels<float>& ResponseKernels<float>::on<simd::target>();
template const ResponseKernels<double>& ResponseKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
