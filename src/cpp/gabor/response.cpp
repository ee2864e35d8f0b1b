#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <optional>

#include "facsfast/gabor_filter.hpp"
#include "gabor/block_peaks.hpp"
#include "gabor/response_methods.hpp"
#include "gabor/response_plan.hpp"
#include "kernels/gabor_staging.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace gabor {
namespace {

void check(const GaborImage& image, const GaborFilter& filter) {
  require(image.rows > 0 && image.columns > 0, "image must not be empty");
  const double numbers[] = {
      filter.radians_per_pixel, filter.angle,          filter.phase, filter.gain,
      filter.variance_along,    filter.variance_across};
  require_finite(numbers, "filter");
  require(std::min(filter.variance_along, filter.variance_across) >= 1e-100,
          "filter must have variances of at least 1e-100");
  require(std::max(filter.row_radius, filter.column_radius) <= std::size_t{1} << 24U,
          "filter must have radii of at most 2^24");
}

// Takes away an offset that dwarfs the detail, which brings every pixel nearer to 0, and keeps sums
// from overflowing and products from being subnormal.
template <class T>
Levels levels_for(const Extremes& range) {
  constexpr int most = std::numeric_limits<T>::max_exponent;
  const double nearest = std::clamp(0.0, range.low, range.high);
  const double offset = std::abs(nearest) > range.high - range.low ? nearest : 0;
  const double largest = std::max(range.high - offset, offset - range.low);
  const int exponent = largest > 0 ? std::ilogb(largest) : 0;
  return {offset, exponent > most - 48 ? 0x1p-48 : exponent < 64 - most ? 0x1p64 : 1};
}

template <class T>
class Response {
 public:
  Response(const GaborImage& image, const GaborFilter& filter, ResponseMethod method)
      : image_(image),
        kernel_(filter, image),
        plan_(image, kernel_, lanes, method),
        factor_(filter.gain * std::polar(1.0, filter.phase)),
        tall_(kernel_.row_radius()),
        wide_(kernel_.column_radius()),
        height_(plan_.uses_fft() ? plan_.down->length : plan_.rows.size + 2 * tall_),
        pitch_(plan_.uses_fft() ? plan_.across->length
                                : padded<T>(plan_.columns.size + 2 * wide_)) {
    staged_at_ = scratch_.add(height_ * pitch_ + lanes);
    plane_at_ = scratch_.add(2 * height_ * (pitch_ + lanes));
    if (!plan_.uses_fft()) {
      direct_.emplace(kernel_, pitch_);
      return;
    }
    signal_at_ = scratch_.add((std::max(height_, pitch_) + lanes) * 2 * lanes);
    float* scratch = thread_scratch(scratch_.floats());
    fft_.emplace(kernel_, *plan_.down, *plan_.across, scratch_.at(scratch, plane_at_),
                 scratch_.at(scratch, signal_at_));
  }

  bool run(T* real, T* imaginary) const {
    const std::size_t across = plan_.columns.count(), tiles = plan_.rows.count() * across;
    // Threads take whole rows of tiles if there are enough, and so write to different pages.
    const std::size_t run = plan_.rows.count() >= 16 ? across : 1;
    std::atomic<bool> finite = true;
    parallel_for(
        tiles / run, threads_for(tiles / run, plan_.nanoseconds),
        [&](std::size_t task, std::size_t) {
          for (std::size_t i = task * run; i < (task + 1) * run; ++i) {
            if (!run_tile(plan_.rows[i / across], plan_.columns[i % across], real, imaginary)) {
              finite = false;
            }
          }
        });
    return finite;
  }

 private:
  static constexpr std::size_t lanes = padded<T>(1);

  bool run_tile(Range rows, Range columns, T* real, T* imaginary) const {
    float* scratch = thread_scratch(scratch_.floats());
    T* staged = scratch_.at(scratch, staged_at_);
    const auto& staging = active<StagingKernels<T>>();
    const std::size_t height = plan_.uses_fft() ? height_ : rows.count + 2 * tall_;
    const std::size_t size = height * pitch_;
    staging.stage(image_, {signed_size(rows.first) - signed_size(tall_), height}, {0, height},
                  {signed_size(columns.first) - signed_size(wide_), pitch_}, {}, staged);
    Extremes range = staging.extremes(staged, size);
    const bool finite = range.finite;
    if (!finite) {
      staging.relevel(staged, size, {});
      range = staging.extremes(staged, size);
    }
    const Levels levels = levels_for<T>(range);
    if (levels.offset != 0 || levels.gain != 1) staging.relevel(staged, size, levels);

    const std::size_t corner = rows.first * image_.columns + columns.first;
    const std::complex<T> factor(factor_ / levels.gain);
    const std::complex<T> constant(factor_ * kernel_.sum() * levels.offset);
    const ResponseTile<T> tile{.staged = staged,
                               .pitch = pitch_,
                               .row_radius = tall_,
                               .column_radius = wide_,
                               .real = real + corner,
                               .imaginary = imaginary + corner,
                               .rows = rows.count,
                               .columns = columns.count,
                               .row_step = image_.columns,
                               .factor = {factor.real(), factor.imag()},
                               .constant = {constant.real(), constant.imag()}};
    T* plane = scratch_.at(scratch, plane_at_);
    if (direct_) {
      direct_->run(tile, plane);
    } else if (fft_) {
      fft_->run(tile, plane, scratch_.at(scratch, signal_at_));
      // Once an offset is gone, every pixel was at least half of the largest.
      if (levels.offset == 0) mend_dark_blocks(tile, plane);
    }
    return finite;
  }

  void mend_dark_blocks(const ResponseTile<T>& tile, T* plane) const {
    const BlockPeaks peaks(tile.staged, height_, pitch_);
    if (peaks.all_sound()) return;
    std::optional<DirectResponse<T>> direct;
    for (std::size_t x = 0; x < tile.columns; x += peak_block) {
      const auto verdict = [&](std::size_t y) {
        return peaks.verdict(y / peak_block, x / peak_block, tall_, wide_);
      };
      // Blocks above each other go together, since they share rows of the first pass.
      for (std::size_t top = 0, end = 0; top < tile.rows; top = end) {
        const BlockPeaks::Verdict kind = verdict(top);
        do {
          end += peak_block;
        } while (end < tile.rows && verdict(end) == kind);
        ResponseTile<T> part = tile;
        part.staged += top * pitch_ + x;
        part.real += top * tile.row_step + x, part.imaginary += top * tile.row_step + x;
        part.rows = std::min(end, tile.rows) - top;
        part.columns = std::min(peak_block, tile.columns - x);
        if (kind == BlockPeaks::Verdict::too_dark) {
          if (!direct) direct.emplace(kernel_, pitch_);
          direct->run(part, plane);
        }
        for (std::size_t y = 0; kind == BlockPeaks::Verdict::empty && y < part.rows; ++y) {
          std::fill_n(part.real + y * part.row_step, part.columns, 0);
          std::fill_n(part.imaginary + y * part.row_step, part.columns, 0);
        }
      }
    }
  }

  const GaborImage& image_;
  SingleKernel kernel_;
  ResponsePlan plan_;
  std::complex<double> factor_;
  std::size_t tall_, wide_;     // the kernel's radii
  std::size_t height_, pitch_;  // of the staged pixels
  ScratchLayout<T> scratch_;
  std::size_t staged_at_, plane_at_, signal_at_ = 0;
  std::optional<DirectResponse<T>> direct_;
  std::optional<FftResponse<T>> fft_;
};

}  // namespace
}  // namespace gabor

template <class T>
bool gabor_response(const GaborImage& image, const GaborFilter& filter, std::span<T> real,
                    std::span<T> imaginary, ResponseMethod method) {
  gabor::check(image, filter);
  require_size(real.size(), image.rows * image.columns, "real");
  require_size(imaginary.size(), real.size(), "imaginary");
  return gabor::Response<T>(image, filter, method).run(real.data(), imaginary.data());
}

template bool gabor_response(const GaborImage&, const GaborFilter&, std::span<float>,
                             std::span<float>, ResponseMethod);
template bool gabor_response(const GaborImage&, const GaborFilter&, std::span<double>,
                             std::span<double>, ResponseMethod);

}  // namespace facsfast
