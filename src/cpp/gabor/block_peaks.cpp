#include "gabor/block_peaks.hpp"

#include <algorithm>

#include "gabor/tiling.hpp"

namespace facsfast::gabor {

template <class T>
BlockPeaks::BlockPeaks(const T* staged, std::size_t rows, std::size_t columns)
    : rows_(rows / peak_block), columns_(columns / peak_block), peaks_(rows_ * columns_) {
  active<StagingKernels<T>>().peaks(staged, rows, columns, peaks_.data());
  const auto [darkest, brightest] = std::ranges::minmax(peaks_);
  least_ = brightest * (sizeof(T) == sizeof(float) ? 0x1p-9 : 0x1p-20);
  all_sound_ = darkest >= least_;
}

BlockPeaks::Verdict BlockPeaks::verdict(std::size_t row, std::size_t column, std::size_t row_radius,
                                        std::size_t column_radius) const {
  // Whether the square `step` further on lies under the kernel of every one of the outputs.
  const auto shared = [](std::size_t step, std::size_t radius) {
    return step > 0 && (step + 1) * peak_block <= 2 * radius + 1;
  };
  const std::size_t down = std::min(rows_ - row, 1 + divide_up(2 * row_radius, peak_block));
  const std::size_t across =
      std::min(columns_ - column, 1 + divide_up(2 * column_radius, peak_block));
  bool any = false, dark = false;
  for (std::size_t y = 0; y < down; ++y) {
    for (std::size_t x = 0; x < across; ++x) {
      const double peak = peaks_[(row + y) * columns_ + column + x];
      if (peak == 0) continue;
      if (peak >= least_ && shared(y, row_radius) && shared(x, column_radius))
        return Verdict::sound;
      any = true, dark = dark || peak < least_;
    }
  }
  return dark ? Verdict::too_dark : any ? Verdict::sound : Verdict::empty;
}

template BlockPeaks::BlockPeaks(const float*, std::size_t, std::size_t);
template BlockPeaks::BlockPeaks(const double*, std::size_t, std::size_t);

}  // namespace facsfast::gabor
