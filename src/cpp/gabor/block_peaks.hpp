// Where an FFT of one tile can be trusted.
//
// Its error, about the precision times the tile's largest pixels, reaches every output. That of
// direct filtering follows the pixels under each kernel. So squares of output whose pixels are far
// darker than the tile's are filtered again directly, and those with none but zeros are cleared.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/gabor_staging.hpp"

namespace facsfast::gabor {

class BlockPeaks {
 public:
  enum class Verdict { sound, too_dark, empty };

  // Both sides of the staged pixels are multiples of peak_block.
  template <class T>
  BlockPeaks(const T* staged, std::size_t rows, std::size_t columns);

  bool all_sound() const { return all_sound_; }
  // For the outputs whose first taps lie in a square, counted in squares.
  Verdict verdict(std::size_t row, std::size_t column, std::size_t row_radius,
                  std::size_t column_radius) const;

 private:
  std::size_t rows_, columns_;
  std::vector<double> peaks_;
  double least_;  // the darkest peak that is sound
  bool all_sound_;
};

}  // namespace facsfast::gabor
