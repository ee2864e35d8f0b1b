#include "kernels/gabor_fft.hpp"

#include <algorithm>

#include "kernels/gabor_output.hpp"
#include "kernels/transpose.hpp"

namespace facsfast::gabor {
namespace {

using simd::Batch;

// Transforms the real signals that start at `first` and `second`, as the parts of a complex one.
template <class T>
void transform_pair(const CosineAxis<T>& axis, const T* first, const T* second, std::size_t step,
                    T* signal) {
  constexpr std::size_t lanes = Batch<T>::size;
  const std::size_t *places = axis.places, length = axis.stages.length;
  for (std::size_t i = 0; i < length; ++i) {
    T* at = signal + places[i] * 2 * lanes;
    Batch<T>::load_aligned(first + i * step).store_aligned(at);
    Batch<T>::load_aligned(second + i * step).store_aligned(at + lanes);
  }
  fft::Kernels<T>::template on<simd::target>().forward(axis.stages, signal);
}

// The cosine transform of part 0 or 1 of such a pair, at one place.
template <class T>
[[gnu::always_inline]] inline Batch<T> cosine_at(const CosineAxis<T>& axis, const T* spectrum,
                                                 std::size_t part, std::size_t place) {
  const auto load = [&](std::size_t at, std::size_t which) {
    return Batch<T>::load_aligned(spectrum + (2 * at + which) * Batch<T>::size);
  };
  const std::size_t partner = axis.partners[place];
  const Batch<T> even = (load(place, part) + load(partner, part)) * axis.turns[2 * place];
  const Batch<T> odd = load(place, 1 - part) - load(partner, 1 - part);
  return part == 0 ? even + odd * axis.turns[2 * place + 1]
                   : even - odd * axis.turns[2 * place + 1];
}

template <class T>
void transform(const FftTile<T>& tile, const T* staged, std::size_t pitch) {
  constexpr std::size_t lanes = Batch<T>::size;
  const CosineAxis<T> down = tile.down, across = tile.across;  // copies, which no store can change
  const std::size_t rows = down.stages.length, columns = across.stages.length;
  T* signal = tile.signal;
  for (std::size_t left = 0; left < columns; left += 2 * lanes) {
    const std::size_t parts = left + lanes < columns ? 2 : 1;
    transform_pair(down, staged + left, staged + left + (parts - 1) * lanes, pitch, signal);
    for (std::size_t part = 0, x = left; part < parts; ++part, x += lanes) {
      for (std::size_t top = 0; top < rows; top += lanes) {
        T* strip = tile.cosines + top * columns + x * lanes;
        simd::transpose_between<T>(
            [&](std::size_t i) {
              return cosine_at(down, signal, part, std::min(top + i, rows - 1));
            },
            [&](std::size_t i, Batch<T> values) {
              if (x + i < columns) values.store_aligned(strip + i * lanes);
            });
      }
    }
  }
  for (std::size_t top = 0; top < rows; top += 2 * lanes) {
    const std::size_t parts = top + lanes < rows ? 2 : 1;
    T* strips = tile.cosines + top * columns;
    transform_pair(across, strips, strips + (parts - 1) * columns * lanes, lanes, signal);
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::size_t x = 0; x < columns; ++x) {
        cosine_at(across, signal, part, x).store_aligned(strips + (part * columns + x) * lanes);
      }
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
    const std::size_t count = maps_.orientations;
    envelope_pass();
    keep_blur();
    if (count % 2 == 0) vertical_pass<1>(count / 2);
    for (std::size_t orientation = 0; 2 * orientation < count; ++orientation) {
      horizontal_pass(orientation);
      vertical_pass<2>(orientation);
    }
  }

 private:
  static constexpr std::size_t lanes = Batch<T>::size, sample = 2 * lanes;
  // Strips that are written together, since part of a cache line costs as much as all of it.
  static constexpr std::size_t abreast = lanes < 16 ? 2 : 1;

  static const fft::Kernels<T>& ffts() { return fft::Kernels<T>::template on<simd::target>(); }

  static void invert(const CosineAxis<T>& axis, const T* weights, std::size_t index, const T* real,
                     const T* imaginary, T* signal) {
    const fft::CosineFilter<T> filter{axis.partners, weights + index * 3 * axis.stages.length};
    ffts().cosine_inverse(axis.stages, filter, real, imaginary, signal);
  }

  // The horizontal passes leave the kept columns, still transformed downwards. This one leaves a
  // real plane, so the two parts of an inverse can serve two strips.
  void envelope_pass() const {
    const std::size_t length = tile_.across.stages.length;
    for (std::size_t top = 0; top < height_; top += 2 * lanes) {
      const T* cosines = tile_.cosines + top * length;
      const bool pair = top + lanes < height_;
      invert(tile_.across, scale_.across, maps_.orientations, cosines,
             pair ? cosines + lanes * length : nullptr, tile_.signal);
      turn_into_plane<false>(tile_.signal, tile_.plane + top * lanes);
      if (pair) turn_into_plane<false>(tile_.signal + lanes, tile_.plane + (top + lanes) * lanes);
    }
  }

  void horizontal_pass(std::size_t orientation) const {
    for (std::size_t top = 0; top < height_; top += lanes) {
      invert(tile_.across, scale_.across, orientation,
             tile_.cosines + top * tile_.across.stages.length, nullptr, tile_.signal);
      turn_into_plane<false>(tile_.signal, tile_.plane + top * lanes);
      turn_into_plane<true>(tile_.signal + lanes, tile_.plane + (height_ + top) * lanes);
    }
  }

  // Transposes one part of a horizontal inverse into the plane's strips, of which `target` lies in
  // the first. A response's imaginary part comes negated at the odd positions.
  template <bool Imaginary>
  [[gnu::noinline]] void turn_into_plane(const T* part, T* target) const {
    const std::size_t* places = tile_.across.places;
    const std::size_t last = maps_.columns - 1, stride = tile_.stride, step = 2 * height_ * lanes;
    std::size_t first = tile_.across.first_output;
    const T signs[2] = {first % 2 == 0 ? T{1} : T{-1}, (first + stride) % 2 == 0 ? T{1} : T{-1}};
    for (std::size_t x = 0; x <= last; x += lanes, first += lanes * stride, target += step) {
      const auto turn = [&](const auto& distance) __attribute__((always_inline)) {
        simd::transpose_between<T>(
            [&](std::size_t i) {
              const auto values =
                  Batch<T>::load_aligned(part + places[first + distance(i)] * sample);
              return Imaginary ? values * signs[i % 2] : values;
            },
            [&](std::size_t i, Batch<T> values) { values.store_aligned(target + i * lanes); });
      };
      if (stride == 1 && x + lanes - 1 <= last) {
        turn([](std::size_t i) { return i; });
      } else {
        turn([&](std::size_t i) { return std::min(i, last - x) * stride; });
      }
    }
  }

  const T* strip(std::size_t x) const { return tile_.plane + 2 * x * height_; }

  // Calls body(row, its sample, whether it is at an odd position) for each row of the tile.
  template <class Body>
  [[gnu::always_inline]] void for_each_row(const Body& body) const {
    const std::size_t* places = tile_.down.places;
    const std::size_t stride = tile_.stride, rows = maps_.rows;
    const T* signal = tile_.signal;
    for (std::size_t y = 0, at = tile_.down.first_output; y < rows; ++y, at += stride) {
      body(y, signal + places[at] * sample, at % 2 == 1);
    }
  }

  // The blur is real too.
  void keep_blur() const {
    for (std::size_t x = 0; x < width_; x += 2 * lanes) {
      const bool pair = x + lanes < width_;
      invert(tile_.down, scale_.down, maps_.orientations, strip(x),
             pair ? strip(x + lanes) : nullptr, tile_.signal);
      for (std::size_t part = 0; part < (pair ? sample : lanes); part += lanes) {
        T* blur = tile_.blur + (x + part) * maps_.rows;
        for_each_row([&](std::size_t y, const T* value, bool) {
          Batch<T>::load_aligned(value + part).store_aligned(blur + y * lanes);
        });
      }
    }
  }

  // Writes the maps of an orientation and of its mirror image, from a real or a complex plane.
  template <std::size_t Parts>
  void vertical_pass(std::size_t orientation) const {
    const std::size_t partner = (maps_.orientations - orientation) % maps_.orientations;
    const std::size_t signal_size = tile_.down.stages.length * sample;
    for (std::size_t x = 0; x < width_; x += abreast * lanes) {
      const std::size_t strips = std::min(abreast, (width_ - x) / lanes);
      const auto filter = [&](std::size_t even, std::size_t odd) {
        for (std::size_t i = 0; i < strips; ++i) {
          const T* real = strip(x + i * lanes);
          invert(tile_.down, scale_.down, even, real, Parts == 2 ? real + height_ * lanes : nullptr,
                 tile_.signal + i * signal_size);
        }
        strips == abreast ? write_strips<abreast>(x, even, odd) : write_strips<1>(x, even, odd);
      };
      filter(orientation, partner);
      if (partner != orientation) filter(partner, orientation);
    }
    deliver(orientation);
    if (partner != orientation) deliver(partner);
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

  template <std::size_t Strips>
  [[gnu::noinline]] void write_strips(std::size_t x, std::size_t even, std::size_t odd) const {
    const Maps maps = maps_;
    const std::size_t signal_size = tile_.down.stages.length * sample;
    const T* blur = tile_.blur + x * maps.rows;
    const Batch<T> mean(scale_.mean_responses[even]);
    const std::size_t left = (tile_.waiting ? width_ : maps.columns) - x;
    const std::size_t last_count = std::min(lanes, left - (Strips - 1) * lanes);
    const std::size_t pitch = tile_.waiting ? width_ : maps.row_step;
    float *even_map = target(even) + x, *odd_map = target(odd) + x;
    for_each_row([&](std::size_t y, const T* value, bool is_odd) {
      float* out = (is_odd ? odd_map : even_map) + y * pitch;
#pragma GCC unroll 2
      for (std::size_t i = 0; i < Strips; ++i, value += signal_size) {
        const Batch<T> real =
            xsimd::fnma(mean, Batch<T>::load_aligned(blur + (i * maps.rows + y) * lanes),
                        Batch<T>::load_aligned(value));
        // The divider and the multipliers share the roots.
        const Batch<T> imaginary = Batch<T>::load_aligned(value + lanes);
        if (i + 1 < Strips) {
          store_amplitude(real, imaginary, maps.restore, out + i * lanes, lanes);
        } else {
          store_amplitude<true>(real, imaginary, maps.restore, out + i * lanes, last_count);
        }
      }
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
