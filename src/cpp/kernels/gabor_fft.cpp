#include "kernels/gabor_fft.hpp"

#include "kernels/fft.hpp"
#include "kernels/gabor_strips.hpp"

namespace facsfast::gabor {
namespace {

using fft::Complex;
using fft::sample;

void clear(float* signal, std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) Complex{0.0F, 0.0F}.store(signal + i * sample);
}

// Signals start at the first position in reach, so output k is sample radius + k * stride.
class Convolution {
 public:
  Convolution(const FftPlan& plan, const Tile& tile, const FftScratch& scratch)
      : plan_(plan),
        tile_(tile),
        scratch_(scratch),
        rows_(tile.rows, tile.layout.stride, plan.radius, tile.layout.rows),
        columns_(tile.columns, tile.layout.stride, plan.radius, tile.layout.columns) {}

  void run() const {
    const std::size_t orientations = tile_.layout.orientations;
    transform_columns();
    for (std::size_t pair = 0; pair <= orientations / 2; ++pair) {
      vertical_pass(pair);
      for (std::size_t row = 0; row < tile_.rows.count; row += lanes) {
        transform_strip(row);
        if (pair == 0) keep_blur(row);
        horizontal_pass(row, pair, plan_.mean_responses[pair]);
        if (pair > 0 && 2 * pair < orientations) {
          horizontal_pass(row, orientations - pair, plan_.mean_responses[pair]);
        }
      }
    }
  }

 private:
  float* spectrum(std::size_t column) const {
    return scratch_.spectra + column * 2 * plan_.down.length;
  }
  float* strip(std::size_t row) const { return scratch_.strips + row * 2 * plan_.across.length; }
  float* blur(std::size_t row) const { return scratch_.blur + row * plan_.across.length; }

  void transform_columns() const {
    const PixelReader read(tile_);
    const Layout layout = tile_.layout;
    const Reach rows = rows_;
    simd::for_each_batch<float>(columns_.count, [&](std::size_t x, std::size_t count) {
      const float* pixels = tile_.frame.image + columns_.first + x;
      float* signal = spectrum(x);
      for (std::size_t y = 0; y < rows.length; ++y) {
        const std::size_t row = mirrored(rows.start + signed_size(y), layout.rows);
        Complex{read(pixels + row * layout.columns, count), 0.0F}.store(signal + y * sample);
      }
      clear(signal, rows.length, plan_.down.length);
      fft::forward(plan_.down, signal);
    });
  }

  // Filters the columns, and turns the rows that are kept into strips.
  void vertical_pass(std::size_t pair) const {
    const std::size_t step = tile_.layout.stride * sample, rows = tile_.rows.count;
    const std::size_t margin = columns_.first - columns_.start;
    const float* kept = scratch_.signal + plan_.radius * sample;
    for (std::size_t x = 0; x < columns_.count; x += lanes) {
      fft::weighted_inverse(plan_.down, spectrum(x), plan_.vertical + pair * plan_.down.length,
                            scratch_.signal, fft::InPlace{scratch_.signal});
      const std::size_t count = std::min(lanes, columns_.count - x);
      for (std::size_t row = 0; row < rows; row += lanes) {
        float* target = strip(row) + (margin + x) * sample;
        for (std::size_t part = 0; part < sample; part += lanes) {
          Floats square[lanes];
#pragma GCC unroll 16
          for (std::size_t i = 0; i < lanes; ++i) {
            square[i] = Floats::load_aligned(kept + std::min(row + i, rows - 1) * step + part);
          }
          simd::transpose(square);
#pragma GCC unroll 16
          for (std::size_t i = 0; i < lanes; ++i) {
            if (i < count) square[i].store_aligned(target + i * sample + part);
          }
        }
      }
    }
  }

  void transform_strip(std::size_t row) const {
    float* signal = strip(row);
    const std::size_t columns = tile_.layout.columns;
    for_each_reflection(columns_, columns, [&](std::size_t x, std::size_t source) {
      Complex::load(signal + source * sample).store(signal + x * sample);
    });
    clear(signal, columns_.length, plan_.across.length);
    fft::forward(plan_.across, signal);
  }

  // Filters a strip by one horizontal spectrum, and calls body(column, value) from the first output
  // to the last, whatever the stride.
  template <class Body>
  void for_each_output(std::size_t row, std::size_t factor, const Body& body) const {
    const std::size_t radius = plan_.radius, count = columns_.length - 2 * radius;
    fft::weighted_inverse(plan_.across, strip(row), plan_.horizontal + factor * plan_.across.length,
                          scratch_.signal, [=](std::size_t index, const Complex& value) {
                            if (index - radius < count) body(index - radius, value);
                          });
  }

  void keep_blur(std::size_t row) const {
    float* blurred = blur(row);
    for_each_output(row, tile_.layout.orientations, [=](std::size_t x, const Complex& value) {
      value.re.store_aligned(blurred + x * lanes);
    });
  }

  void horizontal_pass(std::size_t row, std::size_t orientation, float mean) const {
    const float* blurred = blur(row);
    float* amplitudes = scratch_.amplitudes;
    for_each_output(row, orientation, [=](std::size_t x, const Complex& value) {
      const Floats real = value.re - Floats::load_aligned(blurred + x * lanes) * mean;
      amplitude(real, value.im).store_aligned(amplitudes + x * lanes);
    });
    write_strip(amplitudes, tile_.layout.stride * lanes, tile_, row, plan_.scale, orientation);
  }

  const FftPlan& plan_;
  const Tile& tile_;
  const FftScratch& scratch_;
  Reach rows_, columns_;
};

void filter(const FftPlan& plan, const Tile& tile, const FftScratch& scratch) {
  Convolution(plan, tile, scratch).run();
}

}  // namespace

template <>
const FftKernels& FftKernels::on<simd::target>() {
  static constexpr FftKernels table{gabor::filter};
  return table;
}

}  // namespace facsfast::gabor
