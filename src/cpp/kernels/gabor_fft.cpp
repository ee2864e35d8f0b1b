#include "kernels/gabor_fft.hpp"

#include <algorithm>

#include "kernels/gabor_output.hpp"
#include "kernels/transpose.hpp"

namespace facsfast::gabor {
namespace {

using simd::Batch;

// The FFT's signal holds the even positions, and then the odd ones backwards.
inline std::size_t sample_of(std::size_t position, std::size_t length) {
  return position % 2 == 0 ? position / 2 : length - 1 - position / 2;
}

// The cosine transform at one place of the FFT of a real signal.
template <class T>
[[gnu::always_inline]] inline Batch<T> cosine_at(const CosineAxis<T>& axis, const T* spectrum,
                                                 std::size_t place) {
  const T* sample = spectrum + place * 2 * Batch<T>::size;
  return Batch<T>::load_aligned(sample) * axis.turns[2 * place] +
         Batch<T>::load_aligned(sample + Batch<T>::size) * axis.turns[2 * place + 1];
}

template <class T>
void transform(const FftTile<T>& tile, const T* staged, std::size_t pitch) {
  constexpr std::size_t lanes = Batch<T>::size, sample = 2 * lanes;
  const auto& ffts = fft::Kernels<T>::template on<simd::target>();
  const std::size_t rows = tile.down.stages.length, columns = tile.across.stages.length;
  const Batch<T> zero(T{0});
  T* signal = tile.signal;
  for (std::size_t x = 0; x < columns; x += lanes) {
    for (std::size_t y = 0; y < rows; ++y) {
      T* at = signal + sample_of(y, rows) * sample;
      Batch<T>::load_aligned(staged + y * pitch + x).store_aligned(at);
      zero.store_aligned(at + lanes);
    }
    ffts.forward(tile.down.stages, signal);
    for (std::size_t top = 0; top < rows; top += lanes) {
      T* strip = tile.cosines + top * columns + x * lanes;
      simd::transpose_between<T>(
          [&](std::size_t i) { return cosine_at(tile.down, signal, std::min(top + i, rows - 1)); },
          [&](std::size_t i, Batch<T> values) {
            if (x + i < columns) values.store_aligned(strip + i * lanes);
          });
    }
  }
  for (std::size_t top = 0; top < rows; top += lanes) {
    T* strip = tile.cosines + top * columns;
    for (std::size_t x = 0; x < columns; ++x) {
      T* at = signal + sample_of(x, columns) * sample;
      Batch<T>::load_aligned(strip + x * lanes).store_aligned(at);
      zero.store_aligned(at + lanes);
    }
    ffts.forward(tile.across.stages, signal);
    for (std::size_t x = 0; x < columns; ++x) {
      cosine_at(tile.across, signal, x).store_aligned(strip + x * lanes);
    }
  }
}

// An inverse gives a filter's response at the even positions, and that of its mirror image, which
// is its conjugate, at the odd ones.
template <class T>
class Convolution {
 public:
  Convolution(const FftScale<T>& scale, const FftTile<T>& tile, const Maps& maps)
      : scale_(scale),
        tile_(tile),
        maps_(maps),
        height_((tile.down.stages.length + lanes - 1) / lanes * lanes),
        width_((maps.columns + lanes - 1) / lanes * lanes) {}

  void run() const {
    const std::size_t count = maps_.orientations, envelope = count;
    horizontal_pass<1>(envelope);
    for (std::size_t x = 0; x < maps_.columns; x += lanes) {
      invert_strip<1>(x, envelope);
      keep_blur(x);
      if (count % 2 == 1) continue;
      invert_strip<1>(x, count / 2);
      write_strip(x, count / 2, count / 2);
    }
    if (count % 2 == 0) deliver(count / 2);
    for (std::size_t orientation = 0; 2 * orientation < count; ++orientation) {
      horizontal_pass<2>(orientation);
      const std::size_t partner = (count - orientation) % count;
      for (std::size_t x = 0; x < maps_.columns; x += lanes) {
        invert_strip<2>(x, orientation);
        write_strip(x, orientation, partner);
        if (orientation == 0) continue;
        invert_strip<2>(x, partner);
        write_strip(x, partner, orientation);
      }
      deliver(orientation);
      if (orientation > 0) deliver(partner);
    }
  }

 private:
  static constexpr std::size_t lanes = Batch<T>::size, sample = 2 * lanes;

  static const fft::Kernels<T>& ffts() { return fft::Kernels<T>::template on<simd::target>(); }

  static fft::CosineFilter<T> factor(const CosineAxis<T>& axis, const T* responses,
                                     std::size_t index) {
    return {axis.partners, axis.turns, responses + index * 2 * axis.stages.length};
  }

  // Leaves the kept columns of a real or complex plane, still transformed downwards.
  template <std::size_t Parts>
  [[gnu::noinline]] void horizontal_pass(std::size_t index) const {
    const CosineAxis<T> across = tile_.across;
    const std::size_t length = across.stages.length, last = maps_.columns - 1;
    const std::size_t stride = tile_.stride;
    T* signal = tile_.signal;
    for (std::size_t top = 0; top < height_; top += lanes) {
      ffts().real_cosine_inverse(across.stages, factor(across, scale_.across, index),
                                 tile_.cosines + top * length, signal);
      for (std::size_t x = 0; x <= last; x += lanes) {
        T* target = tile_.plane + (x * height_ + top * lanes) * Parts;
        const std::size_t first = across.first_output + x * stride;
        const auto sample_at = [&](std::size_t i) {
          return signal + sample_of(first + i * stride, length) * sample;
        };
        // Odd positions hold the conjugate.
        const T signs[2] = {first % 2 == 0 ? T{1} : T{-1}, (first + stride) % 2 == 0 ? T{1} : T{-1}};
        const auto turn = [&](const auto& source) __attribute__((always_inline)) {
#pragma GCC unroll 2
          for (std::size_t part = 0; part < Parts; ++part) {
            simd::transpose_between<T>(
                [&](std::size_t i) {
                  const Batch<T> values = Batch<T>::load_aligned(source(i) + part * lanes);
                  return part == 1 ? values * signs[i % 2] : values;
                },
                [&](std::size_t i, Batch<T> values) {
                  values.store_aligned(target + (i * Parts + part) * lanes);
                });
          }
        };
        if (stride == 1 && first % 2 == 0 && x + lanes - 1 <= last) {
          const T *even = sample_at(0), *odd = sample_at(1);
          turn([&](std::size_t i) { return i % 2 == 0 ? even + i / 2 * sample : odd - i / 2 * sample; });
        } else {
          turn([&](std::size_t i) { return sample_at(std::min(i, last - x)); });
        }
      }
    }
  }

  template <std::size_t Parts>
  void invert_strip(std::size_t x, std::size_t index) const {
    const auto inverse = Parts == 1 ? ffts().real_cosine_inverse : ffts().complex_cosine_inverse;
    inverse(tile_.down.stages, factor(tile_.down, scale_.down, index),
            tile_.plane + x * height_ * Parts, tile_.signal);
  }

  // Calls body(row, its sample, whether it is at an odd position) for each row of the tile.
  template <class Body>
  [[gnu::always_inline]] void for_each_row(const Body& body) const {
    const std::size_t length = tile_.down.stages.length, stride = tile_.stride, rows = maps_.rows;
    const T* signal = tile_.signal;
    for (std::size_t y = 0, at = tile_.down.first_output; y < rows; ++y, at += stride) {
      body(y, signal + sample_of(at, length) * sample, at % 2 == 1);
    }
  }

  void keep_blur(std::size_t x) const {
    T* blur = tile_.blur + x * maps_.rows;
    for_each_row([&](std::size_t y, const T* value, bool) {
      Batch<T>::load_aligned(value).store_aligned(blur + y * lanes);
    });
  }

  float* map(std::size_t orientation) const { return maps_.corner + orientation * maps_.map_step; }

  float* target(std::size_t orientation) const {
    if (!tile_.waiting) return map(orientation);
    return tile_.waiting + (2 * orientation > maps_.orientations ? maps_.rows * width_ : 0);
  }

  [[gnu::noinline]] void deliver(std::size_t orientation) const {
    if (!tile_.waiting) return;
    constexpr std::size_t rows_ahead = 4;
    const std::size_t rows = maps_.rows, pitch = maps_.row_step;
    for (std::size_t y = 0; y < rows; ++y) {
      const float* source = target(orientation) + y * width_;
      float* out = map(orientation) + y * pitch;
      const float* later = out + (y + rows_ahead < rows ? rows_ahead * pitch : 0);
      simd::for_each_batch<float>(maps_.columns, [&](std::size_t x, std::size_t count) {
        __builtin_prefetch(later + x, 1);
        simd::store_first(simd::load_first(source + x, count), out + x, count);
      });
    }
  }

  [[gnu::noinline]] void write_strip(std::size_t x, std::size_t even, std::size_t odd) const {
    const Maps maps = maps_;
    const T* blur = tile_.blur + x * maps.rows;
    const Batch<T> mean(scale_.mean_responses[even]);
    const std::size_t count = tile_.waiting ? lanes : std::min(lanes, maps.columns - x);
    const std::size_t pitch = tile_.waiting ? width_ : maps.row_step;
    float *even_map = target(even) + x, *odd_map = target(odd) + x;
    for_each_row([&](std::size_t y, const T* value, bool is_odd) {
      const Batch<T> real = xsimd::fnma(mean, Batch<T>::load_aligned(blur + y * lanes),
                                        Batch<T>::load_aligned(value));
      store_amplitude<true>(real, Batch<T>::load_aligned(value + lanes), maps.restore,
                      (is_odd ? odd_map : even_map) + y * pitch, count);
    });
  }

  const FftScale<T>& scale_;
  const FftTile<T>& tile_;
  const Maps& maps_;
  std::size_t height_, width_;  // of the plane
};

template <class T>
void filter(const FftScale<T>& scale, const FftTile<T>& tile, const Maps& maps) {
  Convolution<T>(scale, tile, maps).run();
}

}  // namespace

template <class T>
template <InstructionSet>
const FftKernels<T>& FftKernels<T>::on() {
  static constexpr FftKernels table{gabor::transform<T>, gabor::filter<T>};
  return table;
}

template const FftKernels<float>& FftKernels<float>::on<simd::target>();
template const FftKernels<double>& FftKernels<double>::on<simd::target>();

}  // namespace facsfast::gabor
