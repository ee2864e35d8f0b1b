// Gabor energy of one tile by a vertical and a horizontal pass, at the kept pixels only.
#pragma once

#include <cstddef>

#include "facsfast/aligned.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

constexpr std::size_t separable_tile_rows = padded<float>(1);

// The vertical pass applies the envelope and up to this many complex factors at once.
constexpr std::size_t pairs_per_group = 4;
constexpr std::size_t filters_per_group = 1 + 2 * pairs_per_group;

struct SeparableScale {
  std::size_t scale, radius;
  const float* vertical;        // (groups, radius + 1, filters_per_group): envelope, re, im, re ...
  const float* horizontal;      // (pairs + 1, radius + 1, 3): re, im, envelope
  const float* mean_responses;  // (pairs + 1)
};

// Each column of pixels is first staged with its rows sorted by their remainder modulo the stride,
// so that one tap of successive output rows is one vector load.
struct SeparablePlan {
  const SeparableScale* scales;
  std::size_t scale_count, radius;  // the largest radius
  std::size_t slots;                // floats in a staged column; padded
  const std::ptrdiff_t* slot_rows;  // (slots): the row in each, from the first output's row
  const std::size_t* tap_slots;     // [-radius ... radius]: the first output's slot for each tap
};

struct SeparableScratch {
  float* staged;      // (padded columns inside the image, slots)
  float* planes;      // (filters_per_group, columns in reach, lanes)
  float* blur;        // (tile columns, lanes)
  float* amplitudes;  // (2, tile columns, lanes)
};

struct SeparableKernels {
  void (*filter)(const SeparablePlan& plan, const Tile& tile, const SeparableScratch& scratch);

  template <InstructionSet>
  static const SeparableKernels& on();
};

}  // namespace facsfast::gabor
