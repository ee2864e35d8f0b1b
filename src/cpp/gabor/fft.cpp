#include "gabor/fft.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "gabor/transform.hpp"
#include "kernels/gabor_fft.hpp"

namespace facsfast::gabor {
namespace {

constexpr std::size_t fft_lanes = padded<float>(1);

// A way to cover one axis with transforms of one length. A cosine transform mirrors its signal, so
// a tile needs no margin where its transform ends with the image.
struct Cover {
  Tiling tiling;
  const Factorisation* factors;
  std::size_t pixels, stride, radius;

  std::size_t length() const { return factors->length; }
  double cost() const { return static_cast<double>(tiling.count()) * factors->cost(); }

  // The first position in the transform of a tile.
  std::size_t start(Range tile) const {
    const std::size_t first = tile.first * stride;
    return std::min(first - std::min(first, radius), pixels - std::min(pixels, length()));
  }

  // Cuts the axis into the largest tiles that the length allows; false if it allows none.
  bool fit(std::size_t unit) {
    const std::size_t outputs = tiling.outputs;
    const auto holds = [&](std::size_t count, std::size_t margins) {
      return (count - 1) * stride + 1 + margins * radius <= length();
    };
    tiling.size = outputs;
    if (length() == pixels || holds(outputs, 1)) return true;
    tiling = Tiling::even(outputs, divide_up(outputs, 2), unit);
    if (holds(tiling.size + 1, 1) && length() < pixels) return true;
    if (!holds(1, 2)) return false;
    const std::size_t most = (length() - 2 * radius - 1) / stride + 1;
    tiling.size = most > unit ? most - most % unit : most;
    return true;
  }

  bool same_as(const Cover& other) const {
    return factors == other.factors && tiling.count() == 1 && other.tiling.count() == 1;
  }
};

Cover cheapest_cover(std::size_t pixels, std::size_t stride, std::size_t radius, std::size_t unit) {
  const std::size_t longest = std::max<std::size_t>(384, 6 * radius);
  Cover best{};
  double least = std::numeric_limits<double>::infinity();
  for (const Factorisation& factors : factorisations()) {
    if (factors.length > longest) break;
    Cover cover{{divide_up(pixels, stride), 0}, &factors, pixels, stride, radius};
    if (cover.fit(unit) && cover.cost() < least) least = cover.cost(), best = cover;
  }
  return best;
}

struct Covers {
  Covers(const Layout& layout, const Filters& filters)
      : rows(cheapest_cover(layout.rows, layout.stride, filters.vertical_radius(), 1)),
        columns(cheapest_cover(layout.columns, layout.stride, filters.horizontal_radius(),
                               fft_lanes)) {}

  Cover rows, columns;
};

// See FftTile::waiting.
bool maps_wait(const Layout& layout) { return layout.output_rows * layout.output_columns > 40'000; }

// The arrays behind a CosineAxis, and the responses of filters along it.
template <class T>
class CosineTransform {
 public:
  explicit CosineTransform(const Factorisation& factors)
      : transform_(factors, SampleOrder::any), roots_(roots_of_unity(4 * factors.length)) {
    const std::size_t length = factors.length;
    std::vector<std::size_t> place_of_frequency(length);
    for (std::size_t i = 0; i < length; ++i) place_of_frequency[transform_.frequency_at(i)] = i;
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t frequency = transform_.frequency_at(i);
      partners_.push_back(place_of_frequency[(length - frequency) % length]);
      turns_.push_back(static_cast<T>(roots_[frequency].real() / 2));
      turns_.push_back(static_cast<T>(-roots_[frequency].imag() / 2));
      // The FFT's signal holds the even positions, and then the odd ones backwards.
      places_.push_back(transform_.place_of(i % 2 == 0 ? i / 2 : length - 1 - i / 2));
    }
  }

  CosineAxis<T> axis(std::size_t first_output) const {
    return {transform_.stages(), places_.data(), partners_.data(), turns_.data(), first_output};
  }

  // Appends what fft::CosineFilter calls the weights, over the length.
  void append_weights(const Factor& factor, std::vector<T>& weights) const {
    const std::size_t length = transform_.length();
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t frequency = transform_.frequency_at(i);
      const std::complex<double> turn = std::conj(roots_[frequency]);
      const double far = frequency == 0 ? 0 : response(factor, frequency + length);
      weights.push_back(static_cast<T>(response(factor, frequency) * turn.real()));
      weights.push_back(static_cast<T>(far * turn.real()));
      weights.push_back(static_cast<T>(turn.imag() / turn.real()));
    }
  }

 private:
  double response(const Factor& factor, std::size_t half_cycles) const {
    double sum = -factor[0].real();
    std::size_t k = 0;
    for (const std::complex<double> tap : factor) {
      sum += 2 * (tap.real() * roots_[k].real() + tap.imag() * roots_[k].imag());
      k += 2 * half_cycles;
      if (k >= roots_.size()) k -= roots_.size();
    }
    return sum / static_cast<double>(transform_.length());
  }

  Transform<T> transform_;
  std::vector<std::complex<double>> roots_;
  std::vector<std::size_t> places_, partners_;
  std::vector<T> turns_;
};

// A task is one wavelength of one tile.
template <class T>
class FftFilter final : public TiledFilter {
 public:
  FftFilter(const Layout& layout, std::span<const Filters> bank,
            std::span<const std::size_t> scales)
      : layout_(layout),
        covers_(layout, bank[scales[0]]),
        down_(*covers_.rows.factors),
        across_(*covers_.columns.factors) {
    for (const std::size_t index : scales) {
      Scale& scale = scales_.emplace_back(Scale{index, {}, {}, {}});
      for (std::size_t orientation = 0; orientation <= layout.orientations; ++orientation) {
        down_.append_weights(bank[index].vertical(orientation), scale.down);
        across_.append_weights(bank[index].horizontal(orientation), scale.across);
        scale.mean_responses.push_back(static_cast<T>(bank[index].mean_response(orientation)));
      }
    }
    const std::size_t height = padded<T>(covers_.rows.length());
    const std::size_t width = padded<T>(covers_.columns.length());
    cosines_at_ = scratch_.add(height * width);
    plane_at_ = scratch_.add(2 * height * width);
    const std::size_t kept = padded<T>(covers_.columns.tiling.size);
    blur_at_ = scratch_.add(covers_.rows.tiling.size * kept);
    waiting_at_ = scratch_.add(maps_wait(layout) ? 2 * covers_.rows.tiling.size * kept : 0);
    signal_at_ = scratch_.add(std::max(height, width) * 4 * padded<T>(1));
  }

  std::size_t tasks() const override {
    return covers_.rows.tiling.count() * covers_.columns.tiling.count() * scales_.size();
  }
  std::size_t scratch_size() const override { return scratch_.floats(); }

  void run(const Frame& frame, std::size_t task, bool follows, float* scratch) const override {
    const std::size_t index = task / scales_.size(), across = covers_.columns.tiling.count();
    const Range rows = covers_.rows.tiling[index / across];
    const Range columns = covers_.columns.tiling[index % across];
    const std::size_t top = covers_.rows.start(rows), left = covers_.columns.start(columns);
    const FftTile<T> tile{
        .down = down_.axis(rows.first * layout_.stride - top),
        .across = across_.axis(columns.first * layout_.stride - left),
        .stride = layout_.stride,
        .cosines = scratch_.at(scratch, cosines_at_),
        .plane = scratch_.at(scratch, plane_at_),
        .blur = scratch_.at(scratch, blur_at_),
        .signal = scratch_.at(scratch, signal_at_),
        .waiting = maps_wait(layout_) ? reinterpret_cast<float*>(scratch_.at(scratch, waiting_at_))
                                      : nullptr};
    const auto& kernels = active<FftKernels<T>>();
    if (!follows || task % scales_.size() == 0) {
      const std::size_t height = covers_.rows.length(), width = padded<T>(covers_.columns.length());
      active<StagingKernels<T>>().stage(frame.image, {signed_size(top), height}, {0, height},
                                        {signed_size(left), width},
                                        frame.levels(layout_, rows, columns), tile.plane);
      kernels.transform(tile, tile.plane, width);
    }
    const Scale& scale = scales_[task % scales_.size()];
    kernels.filter({scale.down.data(), scale.across.data(), scale.mean_responses.data()}, tile,
                   frame.maps(layout_, scale.index, rows, columns));
  }

 private:
  struct Scale {
    std::size_t index;
    std::vector<T> down, across, mean_responses;
  };

  Layout layout_;
  Covers covers_;
  CosineTransform<T> down_, across_;
  std::vector<Scale> scales_;
  ScratchLayout<T> scratch_;
  std::size_t cosines_at_, plane_at_, blur_at_, signal_at_, waiting_at_;
};

}  // namespace

double fft_cost(const Layout& layout, const Filters& filters) {
  constexpr double per_output = 1.5, per_waiting = 2;  // for a vector, as fitted on AVX-512
  const Covers covers(layout, filters);
  const std::size_t count = layout.orientations, planes = divide_up(count, 2) + 1;
  const std::size_t kept = divide_up(layout.output_columns, fft_lanes);
  const auto strips = [](const Cover& cover) {
    return cover.tiling.count() * divide_up(cover.length(), fft_lanes);
  };
  const std::size_t transposed = kept * strips(covers.rows) * fft_lanes * (2 * planes - 1);
  const std::size_t outputs = kept * layout.output_rows * count;
  // The forward transforms and the envelope's are real, and take two strips at once.
  return covers.columns.cost() * static_cast<double>(strips(covers.rows) * planes) +
         covers.rows.cost() / 2 *
             static_cast<double>(strips(covers.columns) + kept * (2 * count + 1)) +
         static_cast<double>(transposed) +
         (per_output + (maps_wait(layout) ? per_waiting : 0)) * static_cast<double>(outputs);
}

bool share_transform(const Layout& layout, const Filters& first, const Filters& second) {
  const Covers one(layout, first), other(layout, second);
  return one.rows.same_as(other.rows) && one.columns.same_as(other.columns);
}

template <class T>
std::unique_ptr<TiledFilter> plan_fft(const Layout& layout, std::span<const Filters> bank,
                                      std::span<const std::size_t> scales) {
  return std::make_unique<FftFilter<T>>(layout, bank, scales);
}

template std::unique_ptr<TiledFilter> plan_fft<float>(const Layout&, std::span<const Filters>,
                                                      std::span<const std::size_t>);
template std::unique_ptr<TiledFilter> plan_fft<double>(const Layout&, std::span<const Filters>,
                                                       std::span<const std::size_t>);

}  // namespace facsfast::gabor
