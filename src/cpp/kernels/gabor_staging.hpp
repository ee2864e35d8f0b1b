// Copies the pixels under a tile's kernels into scratch memory, borders included, and surveys them.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"
#include "kernels/gabor_tile.hpp"

namespace facsfast::gabor {

// A pixel becomes (pixel - offset) * gain.
struct Levels {
  double offset = 0, gain = 1;
};

struct Extremes {
  double low, high;  // of no use unless all are finite
  bool finite;
};

constexpr std::size_t peak_block = 16;

template <class T>
struct StagingKernels {
  // Writes the lines `chosen` of `rows`, each of columns.count values sorted by phase, so that one
  // tap of successive outputs is one vector load. columns.count is a multiple of columns.phases.
  void (*stage)(const GaborImage& image, const Lines& rows, Range chosen, const Lines& columns,
                Levels levels, T* staged);
  Extremes (*extremes)(const T* values, std::size_t size);
  // Also turns NaN and infinity into 0.
  void (*relevel)(T* values, std::size_t size, Levels levels);
  // The largest magnitude in each square of side peak_block, which must divide both sides.
  void (*peaks)(const T* values, std::size_t rows, std::size_t columns, double* peaks);

  template <InstructionSet>
  static const StagingKernels& on();
};

}  // namespace facsfast::gabor
