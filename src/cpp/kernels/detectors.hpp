// Leaf loops of the feature detectors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace facsfast {

// SNoW's window: two planes of `side` x `side` places, `spacing` pixels apart.
struct SnowWindow {
  static constexpr std::size_t side = 13, spacing = 2, values = 8;
  static constexpr std::size_t reach = side / 2 * spacing, places = 2 * side * side;
  static constexpr std::size_t inputs = places * values;
  static constexpr std::size_t surround = 5;  // the radius within which brightness is compared
  static constexpr std::size_t rows_together = 4;
};

struct CodePlanes {
  std::size_t rows, columns, stride, plane;
};

// Means under some weights: of a pixel's offset from a position, of its response, and of the
// products of the offsets' deviations.
struct MapMoments {
  static constexpr std::size_t side = 16;
  float x, y, response, xx, xy, yy;
};

struct DetectorKernels {
  // `bordered` has `surround` more pixels on each side, in rows of `stride`, and a deviation of 1.
  // `scratch` holds 2 * stride.
  void (*encode)(const float* bordered, const CodePlanes& planes, float* scratch,
                 std::uint32_t* codes);
  // For each window, the sum of its active inputs' weights. It reads up to a vector beyond the
  // weights and each row of codes, and up to rows_together rows beyond the last.
  void (*sum_weights)(const std::uint32_t* codes, const CodePlanes& planes, const float* weights,
                      float* out);
  // `amplitudes` is length x pixels, and `jets` is count x length.
  void (*nearest_jet)(const float* amplitudes, std::size_t pixels, const float* jets,
                      std::size_t count, std::size_t length, float* out);
  // Of a square map, weighted by exp(gain * response) times a Gaussian around (x, y).
  MapMoments (*moments)(const float* map, float gain, float x, float y, float deviation);

  template <InstructionSet>
  static const DetectorKernels& on();
};

}  // namespace facsfast
