// Leaf loops of image sampling.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

// Weights max(0, 1 - |k| / half_width) for |k| <= radius, times `gain`.
struct Triangle {
  static constexpr std::ptrdiff_t largest_radius = 512;
  float half_width, gain;
  std::ptrdiff_t radius;
};

// `size` values, `step` apart, in each of `rows` rows.
struct RowRun {
  std::ptrdiff_t rows, row_stride, step;
  std::size_t size;
};

// A smoothed part of an image. Position p lies at p * scale + offset along each of its axes.
struct Region {
  const float* values;
  std::size_t rows, columns, stride;  // one readable row and column lie beyond these
  float x_scale, x_offset, y_scale, y_offset;
};

struct Interval {
  float low, high;
};

// Outputs marked "padded" are written in whole vectors.
struct ResampleKernels {
  // The rows around `centre`, weighted; rows beyond the image repeat its edge. Padded.
  void (*blend_byte_rows)(const std::uint8_t* first, RowRun run, std::ptrdiff_t centre,
                          Triangle filter, float* out);
  void (*blend_float_rows)(const float* first, RowRun run, std::ptrdiff_t centre, Triangle filter,
                           float* out);
  // out[i] = sum over c < 3 of weights[c] * run[i * step + c * channel_step].
  void (*mix_channels)(const float* run, std::size_t size, std::ptrdiff_t step,
                       std::ptrdiff_t channel_step, const float* weights, float* out);
  // out[i] = the values around line[i * spacing], weighted. Padded, and reads two vectors further.
  // `dense` is scratch as long as the line.
  void (*smooth_line)(const float* line, std::size_t size, std::size_t spacing, Triangle filter,
                      float* dense, float* out);
  void (*sample)(const Region& region, const float* xs, const float* ys, std::size_t size,
                 float* out);
  Interval (*extent)(const float* values, std::size_t size);
  // out[row, column] = start + row * down + column * across.
  void (*ramp)(float start, float across, float down, std::size_t rows, std::size_t columns,
               float* out);
  // Bilinear enlargement of nodes that lie `spacing` pixels apart; `line` holds 2 padded rows.
  void (*enlarge)(const float* nodes, std::size_t node_columns, std::size_t spacing,
                  std::size_t rows, std::size_t columns, float* line, float* out);
  // Interleaves mix * (first, second, third, 1). `halved`: the last two are at half resolution.
  void (*mix_planes)(const float* first, const float* second, const float* third, std::size_t side,
                     bool halved, const float* mix, float* out);

  template <InstructionSet>
  static const ResampleKernels& on();
};

}  // namespace facsfast
