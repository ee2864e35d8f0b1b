#include "gabor/separable.hpp"

#include <algorithm>
#include <vector>

#include "kernels/gabor_separable.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t lanes = separable_tile_rows;

// Wide enough that little of the vertical pass is repeated in the margins of the next tile.
Tiling column_tiling(const Layout& layout, std::size_t radius) {
  const std::size_t widest = divide_up(std::max<std::size_t>(512, 8 * radius), layout.stride);
  const std::size_t outputs = layout.output_columns;
  return {outputs, divide_up(outputs, divide_up(outputs, widest))};
}

// The arrays behind a SeparableScale.
struct Taps {
  explicit Taps(const Filters& filters) {
    const std::size_t count = filters.radius() + 1;
    const std::size_t groups =
        std::max<std::size_t>(1, divide_up(filters.pairs(), pairs_per_group));
    const Factor down = filters.vertical(0), across = filters.horizontal_envelope();
    vertical.resize(groups * count * filters_per_group);
    for (std::size_t i = 0; i < groups * count; ++i) {
      vertical[i * filters_per_group] = static_cast<float>(down[i % count].real());
    }
    for (std::size_t pair = 0; pair < filters.pairs(); ++pair) {
      std::size_t at = pair / pairs_per_group * count * filters_per_group;
      at += 1 + 2 * (pair % pairs_per_group);
      for (const std::complex<double> tap : filters.vertical(pair + 1)) {
        vertical[at] = static_cast<float>(tap.real());
        vertical[at + 1] = static_cast<float>(tap.imag());
        at += filters_per_group;
      }
    }
    for (std::size_t orientation = 0; orientation <= filters.pairs(); ++orientation) {
      const Factor factor = filters.horizontal(orientation);
      for (std::size_t t = 0; t < count; ++t) {
        for (const double tap : {factor[t].real(), factor[t].imag(), across[t].real()}) {
          horizontal.push_back(static_cast<float>(tap));
        }
      }
      mean_responses.push_back(static_cast<float>(filters.mean_response(orientation)));
    }
  }

  std::vector<float> vertical, horizontal, mean_responses;
};

class SeparableFilter final : public TiledFilter {
 public:
  SeparableFilter(const Layout& layout, std::span<const Filters> bank,
                  std::span<const std::size_t> scales)
      : layout_(layout), rows_{layout.output_rows, separable_tile_rows} {
    taps_.reserve(scales.size());
    for (const std::size_t scale : scales) {
      const Taps& taps = taps_.emplace_back(bank[scale]);
      scales_.push_back({scale, bank[scale].radius(), taps.vertical.data(), taps.horizontal.data(),
                         taps.mean_responses.data()});
      radius_ = std::max(radius_, bank[scale].radius());
    }
    columns_ = column_tiling(layout, radius_);
    assign_slots();
    const std::size_t reach = columns_.reach(layout.stride, radius_);
    planes_at_ = padded<float>(std::min(reach, layout.columns)) * slot_rows_.size();
    blur_at_ = planes_at_ + filters_per_group * reach * lanes;
    amplitudes_at_ = blur_at_ + columns_.size * lanes;
  }

  std::size_t tiles() const override { return rows_.count() * columns_.count(); }
  std::size_t scratch_size() const override { return amplitudes_at_ + 2 * columns_.size * lanes; }

  void run(const Frame& frame, std::size_t tile, float* scratch) const override {
    active<SeparableKernels>().filter(
        {scales_.data(), scales_.size(), radius_, slot_rows_.size(), slot_rows_.data(),
         tap_slots_.data() + radius_},
        {layout_, frame, rows_[tile / columns_.count()], columns_[tile % columns_.count()]},
        {scratch, scratch + planes_at_, scratch + blur_at_, scratch + amplitudes_at_});
  }

 private:
  // Taps a stride apart share a run of slots: each sees what the last saw, one output row later.
  void assign_slots() {
    const std::size_t side = 2 * radius_ + 1, stride = layout_.stride;
    tap_slots_.resize(side);
    for (std::size_t phase = 0; phase < std::min(stride, side); ++phase) {
      for (std::size_t tap = phase; tap < side + (lanes - 1) * stride; tap += stride) {
        if (tap < side) tap_slots_[tap] = slot_rows_.size();
        slot_rows_.push_back(static_cast<std::ptrdiff_t>(tap - radius_));
      }
    }
    slot_rows_.resize(padded<float>(slot_rows_.size()));
  }

  Layout layout_;
  Tiling rows_, columns_{};
  std::size_t radius_ = 0;
  std::vector<Taps> taps_;
  std::vector<SeparableScale> scales_;  // points into taps_
  std::vector<std::ptrdiff_t> slot_rows_;
  std::vector<std::size_t> tap_slots_;
  std::size_t planes_at_, blur_at_, amplitudes_at_;  // offsets into the scratch
};

}  // namespace

double separable_cost(const Layout& layout, const Filters& filters) {
  constexpr double per_tap = 0.15, per_output = 2;  // for a vector, as fitted on AVX-512
  const Tiling columns = column_tiling(layout, filters.radius());
  const std::size_t filtered =
      columns.count() * std::min(columns.reach(layout.stride, filters.radius()), layout.columns);
  const std::size_t taps =
      (filters.radius() + 1) * (filtered * (1 + 2 * filters.pairs()) +
                                layout.output_columns * (1 + 2 * layout.orientations));
  const std::size_t outputs = layout.output_columns * layout.orientations;
  return static_cast<double>(divide_up(layout.output_rows, lanes)) *
         (per_tap * static_cast<double>(taps) + per_output * static_cast<double>(outputs));
}

std::unique_ptr<TiledFilter> plan_separable(const Layout& layout, std::span<const Filters> bank,
                                            std::span<const std::size_t> scales) {
  return std::make_unique<SeparableFilter>(layout, bank, scales);
}

}  // namespace facsfast::gabor
