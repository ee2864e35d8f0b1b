#include "gabor/separable.hpp"

#include <algorithm>
#include <vector>

#include "kernels/gabor_separable.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t pass_lanes = padded<float>(1);

// The lines under the kernels of a range of outputs.
Lines lines_under(Range outputs, std::size_t stride, std::size_t radius) {
  const std::size_t side = 2 * radius + 1, phases = std::min(stride, side);
  return {signed_size(outputs.first * stride) - signed_size(radius),
          (outputs.count - 1) * phases + side, phases, stride};
}

// Tall, so that little of the horizontal pass is repeated in the margins of the next tile, and
// narrow enough that the planes stay in the second-level cache.
struct Tilings {
  Tilings(const Layout& layout, std::size_t vertical_radius) {
    constexpr std::size_t plane_cells = 12'288;
    const std::size_t tallest = std::max<std::size_t>(256, 12 * vertical_radius);
    rows = Tiling::even(layout.output_rows, divide_up(tallest, layout.stride), 4);
    const std::size_t lines = lines_under(rows[0], layout.stride, vertical_radius).count;
    const std::size_t vectors =
        std::clamp<std::size_t>(plane_cells / std::max<std::size_t>(lines, 1) / pass_lanes, 1, 16);
    columns = Tiling::even(layout.output_columns, vectors * pass_lanes, pass_lanes);
  }

  Tiling rows{}, columns{};
};

// The arrays behind a SeparableScale.
template <class T>
struct Taps {
  Taps(std::size_t scale, const Filters& filters, std::size_t orientations) : index(scale) {
    const std::size_t factors = divide_up(orientations, 2);
    for (std::size_t first = 0; first < factors; first += factors_per_group) {
      std::vector<Factor> group;
      for (std::size_t i = first; i < std::min(factors, first + factors_per_group); ++i) {
        group.push_back(filters.horizontal(i));
      }
      const Factor envelope = filters.horizontal(orientations);
      for (std::size_t t = 0; t < envelope.size(); ++t) {
        across.push_back(static_cast<T>(envelope[t].real()));
        for (const Factor& factor : group) append_tap(factor[t], across);
      }
    }
    const Factor envelope = filters.vertical(orientations);
    for (std::size_t orientation = 0; orientation <= orientations / 2; ++orientation) {
      const Factor factor = filters.vertical(orientation);
      for (std::size_t t = 0; t < factor.size(); ++t) {
        append_tap(factor[t], down);
        down.push_back(static_cast<T>(envelope[t].real()));
      }
      mean_responses.push_back(static_cast<T>(filters.mean_response(orientation)));
    }
    across_radius = filters.horizontal_radius(), down_radius = filters.vertical_radius();
  }

  std::size_t index, across_radius, down_radius;
  std::vector<T> across, down, mean_responses;
};

// A task is all the wavelengths of one tile.
template <class T>
class SeparableFilter final : public TiledFilter {
 public:
  SeparableFilter(const Layout& layout, std::span<const Filters> bank,
                  std::span<const std::size_t> scales)
      : layout_(layout), tilings_(layout, 0) {
    for (const std::size_t scale : scales) {
      scales_.emplace_back(scale, bank[scale], layout.orientations);
      across_radius_ = std::max(across_radius_, bank[scale].horizontal_radius());
      down_radius_ = std::max(down_radius_, bank[scale].vertical_radius());
    }
    tilings_ = Tilings(layout, down_radius_);
    const std::size_t width = padded<T>(tilings_.columns.size);
    const Lines columns = lines_under({0, width}, layout.stride, across_radius_);
    const std::size_t slots = divide_up(columns.count, columns.phases);
    pitch_ = slots * columns.phases;
    for (std::size_t tap = 0; tap <= 2 * across_radius_; ++tap) {
      offsets_.push_back(signed_size(tap % columns.phases * slots + tap / columns.phases));
    }
    const std::size_t lines = lines_under(tilings_.rows[0], layout.stride, down_radius_).count;
    staged_at_ = scratch_.add(std::min(lines, layout.rows) * pitch_);
    planes_at_ = scratch_.add(filters_per_group * lines * width);
    blur_at_ = scratch_.add(tilings_.rows.size * width);
  }

  std::size_t tasks() const override { return tilings_.rows.count() * tilings_.columns.count(); }
  std::size_t scratch_size() const override { return scratch_.floats(); }

  void run(const Frame& frame, std::size_t task, bool, float* scratch) const override {
    const Range rows = tilings_.rows[task / tilings_.columns.count()];
    const Range columns = tilings_.columns[task % tilings_.columns.count()];
    const Lines down = lines_under(rows, layout_.stride, down_radius_);
    Lines across = lines_under(columns, layout_.stride, across_radius_);
    across.count = pitch_;
    const Range inside{down.before(0), down.before(signed_size(layout_.rows)) - down.before(0)};
    T* staged = scratch_.at(scratch, staged_at_);
    active<StagingKernels<T>>().stage(frame.image, down, inside, across,
                                      frame.levels(layout_, rows, columns), staged);
    for (const Taps<T>& scale : scales_) {
      active<SeparableKernels<T>>().filter(
          {{scale.across.data(), offsets_.data() + across_radius_, scale.across_radius},
           {scale.down.data(), scale.down_radius},
           scale.mean_responses.data()},
          {down, down_radius_, layout_.rows, staged, pitch_, scratch_.at(scratch, planes_at_),
           scratch_.at(scratch, blur_at_)},
          frame.maps(layout_, scale.index, rows, columns));
    }
  }

 private:
  Layout layout_;
  Tilings tilings_;
  std::size_t across_radius_ = 0, down_radius_ = 0, pitch_;
  std::vector<Taps<T>> scales_;
  std::vector<std::ptrdiff_t> offsets_;  // of each tap in a staged row
  ScratchLayout<T> scratch_;
  std::size_t staged_at_, planes_at_, blur_at_;
};

}  // namespace

double separable_cost(const Layout& layout, const Filters& filters) {
  constexpr double per_tap = 0.155, per_output = 1.3;  // for a vector, as fitted on AVX-512
  const std::size_t radius = filters.vertical_radius(), count = layout.orientations;
  const Tiling rows = Tilings(layout, radius).rows;
  const std::size_t lines =
      rows.count() * std::min(lines_under(rows[0], layout.stride, radius).count, layout.rows);
  const std::size_t taps =
      (filters.horizontal_radius() + 1) * lines * (1 + 2 * divide_up(count, 2)) +
      (radius + 1) * layout.output_rows * (1 + 2 * count);
  return static_cast<double>(divide_up(layout.output_columns, pass_lanes)) *
         (per_tap * static_cast<double>(taps) +
          per_output * static_cast<double>(layout.output_rows * count));
}

template <class T>
std::unique_ptr<TiledFilter> plan_separable(const Layout& layout, std::span<const Filters> bank,
                                            std::span<const std::size_t> scales) {
  return std::make_unique<SeparableFilter<T>>(layout, bank, scales);
}

template std::unique_ptr<TiledFilter> plan_separable<float>(const Layout&, std::span<const Filters>,
                                                            std::span<const std::size_t>);
template std::unique_ptr<TiledFilter> plan_separable<double>(const Layout&,
                                                             std::span<const Filters>,
                                                             std::span<const std::size_t>);

}  // namespace facsfast::gabor
