#include "gabor/fft.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "facsfast/aligned.hpp"
#include "gabor/transform.hpp"
#include "kernels/gabor_fft.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t lanes = padded<float>(1);

// A way to cover one axis with transforms of one length.
struct Cover {
  Tiling tiling;
  Factorisation factors;

  double cost() const { return static_cast<double>(tiling.count()) * factors.cost(); }
};

Cover cheapest_cover(std::size_t outputs, std::size_t stride, std::size_t radius) {
  const std::size_t side = 2 * radius + 1;
  Cover best{};
  double least = std::numeric_limits<double>::infinity();
  for (const Factorisation& factors : factorisations(std::max<std::size_t>(512, 3 * side))) {
    if (factors.length < side) continue;
    std::size_t size = (factors.length - side) / stride + 1;
    if (size < outputs && size > lanes) size -= size % lanes;
    const Cover cover{{outputs, std::min(size, outputs)}, factors};
    if (cover.cost() < least) {
      least = cover.cost();
      best = cover;
    }
  }
  return best;
}

struct Covers {
  Covers(const Layout& layout, std::size_t radius)
      : rows(cheapest_cover(layout.output_rows, layout.stride, radius)),
        columns(cheapest_cover(layout.output_columns, layout.stride, radius)),
        columns_read(
            padded<float>(std::min(columns.tiling.reach(layout.stride, radius), layout.columns))) {}

  Cover rows, columns;
  std::size_t columns_read;  // by one tile, at most
};

class FftFilter final : public TiledFilter {
 public:
  FftFilter(const Layout& layout, const Filters& filters, std::size_t scale, const Covers& covers)
      : layout_(layout),
        scale_(scale),
        radius_(filters.radius()),
        rows_(covers.rows.tiling),
        columns_(covers.columns.tiling),
        down_(covers.rows.factors),
        across_(covers.columns.factors),
        strips_at_(covers.columns_read * 2 * down_.length()),
        signal_at_(strips_at_ + padded<float>(rows_.size) * 2 * across_.length()),
        blur_at_(signal_at_ + std::max(down_.length(), across_.length()) * 2 * lanes),
        amplitudes_at_(blur_at_ + padded<float>(rows_.size) * across_.length()) {
    for (std::size_t pair = 0; pair <= filters.pairs(); ++pair) {
      down_.append_spectrum(filters.vertical(pair), vertical_);
      mean_responses_.push_back(static_cast<float>(filters.mean_response(pair)));
    }
    for (std::size_t orientation = 0; orientation < layout.orientations; ++orientation) {
      across_.append_spectrum(filters.horizontal(orientation), horizontal_);
    }
    across_.append_spectrum(filters.horizontal_envelope(), horizontal_);
  }

  std::size_t tiles() const override { return rows_.count() * columns_.count(); }
  std::size_t scratch_size() const override { return amplitudes_at_ + across_.length() * lanes; }

  void run(const Frame& frame, std::size_t tile, float* scratch) const override {
    active<FftKernels>().filter(
        {scale_, radius_, down_.stages(), across_.stages(), vertical_.data(), horizontal_.data(),
         mean_responses_.data()},
        {layout_, frame, rows_[tile / columns_.count()], columns_[tile % columns_.count()]},
        {scratch, scratch + strips_at_, scratch + signal_at_, scratch + blur_at_,
         scratch + amplitudes_at_});
  }

 private:
  Layout layout_;
  std::size_t scale_, radius_;
  Tiling rows_, columns_;
  Transform down_, across_;
  std::size_t strips_at_, signal_at_, blur_at_, amplitudes_at_;  // offsets into the scratch
  std::vector<float> vertical_, horizontal_, mean_responses_;
};

}  // namespace

double fft_cost(const Layout& layout, const Filters& filters) {
  constexpr double per_output = 3.5;  // for a vector, as fitted on AVX-512
  const Covers covers(layout, filters.radius());
  const std::size_t strips = divide_up(layout.output_rows, lanes), planes = filters.pairs() + 1;
  const std::size_t down = covers.columns.tiling.count() * covers.columns_read / lanes;
  // Several tiles mean a large image, whose tiles outgrow the second-level cache.
  const bool tiled = covers.rows.tiling.count() * covers.columns.tiling.count() > 1;
  return (tiled ? 1.2 : 1) *
         (covers.rows.cost() * static_cast<double>(down * (1 + planes)) +
          covers.columns.cost() * static_cast<double>(strips * (planes + layout.orientations + 1)) +
          per_output * static_cast<double>(strips * layout.output_columns * layout.orientations));
}

std::unique_ptr<TiledFilter> plan_fft(const Layout& layout, const Filters& filters,
                                      std::size_t scale) {
  return std::make_unique<FftFilter>(layout, filters, scale, Covers(layout, filters.radius()));
}

}  // namespace facsfast::gabor
