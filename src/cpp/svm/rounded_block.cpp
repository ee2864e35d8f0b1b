// KernelBlock's squared distances from rounded samples.
#include <algorithm>
#include <array>
#include <functional>

#include "runtime/parallel.hpp"
#include "svm/kernel_block.hpp"

namespace facsfast {

void KernelBlock::sum_rounded(Rounding& rounding, const RowChoice& rows, const RowChoice& columns,
                              bool lower, std::size_t begin, std::size_t end) {
  constexpr std::size_t tile = panel_tile_rows, pitch = padded<float>(rounded_size);
  const std::size_t features = rows.matrix.features, stride = whole_units(columns.count);
  float* rounded = rounded_.reserve((columns.count + tile) * pitch);
  double* sums = values_.reserve(rows.count * stride);
  for (std::size_t pass = begin; pass < end; ++pass) {
    const std::size_t feature = pass * rounded_features;
    const auto round = [&](const RowChoice& choice, std::size_t i, std::size_t place) {
      const auto* data = static_cast<const float*>(choice.matrix.data);
      rounding.round(data + choice[i] * features,
                     data + choice[std::min(i + tile, choice.count - 1)] * features, feature,
                     std::min(rounded_features, features - feature), rounded + place * pitch);
      return rounded + place * pitch;
    };
    for (std::size_t c = 0; c < columns.count; ++c) round(columns, c, c);
    floats_.pack({{rounded, true, columns.count, pitch}, columns.count}, 0, rounded_size);
    for (std::size_t first = 0; first < rows.count; first += tile) {
      const std::size_t count = std::min(tile, rows.count - first);
      std::array<const float*, tile> now{};
      for (std::size_t r = 0; r < count; ++r) {
        now[r] = lower && first + r < columns.count ? rounded + (first + r) * pitch
                                                    : round(rows, first + r, columns.count + r);
      }
      const std::size_t needed = lower ? std::min(columns.count, first + count) : columns.count;
      active<SvmPanelKernels>().rounded_distances({now.data(), now.data(), count,
                                                   floats_.first(needed), rounded_pairs,
                                                   sums + first * stride, stride, pass > begin});
    }
  }
}

// The sums are whole numbers, so it does not matter how the threads divide the passes.
void KernelBlock::share_rounded(Rounding& rounding, const RowChoice& rows, const RowChoice& columns,
                                bool lower) {
  const std::size_t passes = (rows.matrix.features + rounded_features - 1) / rounded_features;
  const std::size_t team = std::min(passes, static_cast<std::size_t>(threads_));
  helpers_.resize(team - 1);
  parallel_for(team, static_cast<int>(team), [&](std::size_t part, std::size_t) {
    (part == 0 ? *this : helpers_[part - 1])
        .sum_rounded(rounding, rows, columns, lower, passes * part / team,
                     passes * (part + 1) / team);
  });
  for (std::size_t r = 0; r < rows.count; ++r) {
    const std::size_t start = r * whole_units(columns.count);
    const std::span row(values_.data() + start,
                        lower ? std::min(r + 1, columns.count) : columns.count);
    for (const KernelBlock& helper : helpers_) {
      std::transform(row.begin(), row.end(), helper.values_.data() + start, row.begin(),
                     std::plus());
    }
    for (double& value : row) value *= rounding.unit();
  }
}

}  // namespace facsfast
