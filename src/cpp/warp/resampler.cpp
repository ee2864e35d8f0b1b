#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "facsfast/image.hpp"
#include "kernels/resample.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr std::ptrdiff_t widest_pixel = 4;  // elements; RGBA is still read as one run
constexpr std::ptrdiff_t strip_columns = 2048;
constexpr std::size_t line_size = strip_columns + 2 * Triangle::largest_radius + 64;
constexpr std::array<float, 3> luma{0.299F, 0.587F, 0.114F};

Triangle triangle_for(double shrink) {
  const double half_width = std::clamp<double>(shrink, 1, Triangle::largest_radius);
  const double radius = std::ceil(half_width) - 1;
  const double total = 2 * radius + 1 - radius * (radius + 1) / half_width;
  return {static_cast<float>(half_width), static_cast<float>(1 / total),
          static_cast<std::ptrdiff_t>(radius)};
}

// The samples first, first + spacing, ... along one axis that cover an interval.
struct Cover {
  std::ptrdiff_t first;
  std::size_t count;
};

Cover cover(Interval wanted, std::size_t size, std::ptrdiff_t spacing) {
  const auto last = static_cast<float>(size - 1);
  const auto low = static_cast<std::ptrdiff_t>(std::clamp(wanted.low, 0.0F, last)) / spacing;
  const auto high = static_cast<std::ptrdiff_t>(std::ceil(std::clamp(wanted.high, 0.0F, last)));
  return {low * spacing, static_cast<std::size_t>((high + spacing - 1) / spacing - low + 1)};
}

void blend_rows(const ImageView& image, std::ptrdiff_t offset, std::size_t size,
                std::ptrdiff_t step, std::ptrdiff_t row, Triangle filter, float* out) {
  const auto& kernels = active<ResampleKernels>();
  const RowRun run{static_cast<std::ptrdiff_t>(image.rows), image.row_stride, step, size};
  if (image.type == PixelType::uint8) {
    kernels.blend_byte_rows(static_cast<const std::uint8_t*>(image.data) + offset, run, row, filter,
                            out);
  } else {
    kernels.blend_float_rows(static_cast<const float*>(image.data) + offset, run, row, filter, out);
  }
}

// Grey levels of `size` pixels from element `offset` on, smoothed across rows. They are read in
// memory order, as if the column stride were positive.
void blend_grey(const ImageView& image, std::ptrdiff_t offset, std::size_t size, std::ptrdiff_t row,
                Triangle filter, float* run, float* out) {
  const std::ptrdiff_t step = std::abs(image.column_stride);
  const std::ptrdiff_t channel_step = image.channels == 1 ? 0 : image.channel_stride;
  const auto mix = active<ResampleKernels>().mix_channels;
  const bool packed = step <= widest_pixel && std::abs(channel_step) <= 1;
  if (image.channels == 1 && (step == 1 || !packed)) {
    blend_rows(image, offset, size, step, row, filter, out);
  } else if (packed) {
    const std::size_t reach = (size - 1) * static_cast<std::size_t>(step) + 1 +
                              2 * static_cast<std::size_t>(std::abs(channel_step));
    const bool reversed = channel_step < 0;
    blend_rows(image, offset - (reversed ? 2 : 0), reach, 1, row, filter, run);
    const std::array weights{luma[reversed ? 2 : 0], luma[1], luma[reversed ? 0 : 2]};
    mix(run, size, step, std::abs(channel_step), weights.data(), out);
  } else {
    const auto plane = static_cast<std::ptrdiff_t>(size);
    for (std::ptrdiff_t c = 0; c < 3; ++c) {
      blend_rows(image, offset + c * channel_step, size, step, row, filter, run + c * plane);
    }
    mix(run, size, 1, plane, luma.data(), out);
  }
}

// One row of the region, in strips, so that scratch memory does not depend on the image's size.
void reduce_row(const ImageView& image, std::ptrdiff_t row, Cover across, std::ptrdiff_t spacing,
                Triangle filter, float* run, float* line, float* out) {
  const auto last = static_cast<std::ptrdiff_t>(image.columns) - 1;
  const std::ptrdiff_t origin = std::min<std::ptrdiff_t>(0, last * image.column_stride);
  const auto total = static_cast<std::ptrdiff_t>(across.count);
  const std::ptrdiff_t per_strip = std::max<std::ptrdiff_t>(1, strip_columns / spacing);
  for (std::ptrdiff_t done = 0; done < total; done += per_strip) {
    const std::ptrdiff_t count = std::min(per_strip, total - done);
    const std::ptrdiff_t left = across.first + done * spacing - filter.radius;
    const std::ptrdiff_t width = (count - 1) * spacing + 2 * filter.radius + 1;
    const std::ptrdiff_t from = std::clamp<std::ptrdiff_t>(left, 0, last);
    const std::ptrdiff_t inside = std::min(left + width - 1, last) - from + 1;
    float* const start = line + std::max<std::ptrdiff_t>(from - left, 0);
    blend_grey(image, origin + from * std::abs(image.column_stride),
               static_cast<std::size_t>(inside), row, filter, run, start);
    std::fill(line, start, *start);
    std::fill(start + inside, line + width, start[inside - 1]);
    active<ResampleKernels>().smooth_line(line + filter.radius, static_cast<std::size_t>(count),
                                          static_cast<std::size_t>(spacing), filter, run,
                                          out + done);
  }
}

void require_valid(const ImageView& image) {
  require(image.data != nullptr && image.rows > 0 && image.columns > 0, "image is empty");
  require(std::max(image.rows, image.columns) <= largest_image_side,
          "image has a side of more than 32,768 pixels");
  require(image.channels == 1 || image.channels == 3, "image must have 1 or 3 channels");
}

}  // namespace

// The region is at most three times as fine as the output, and a turn of 45 degrees doubles it.
Resampler::Resampler(std::size_t pixels, std::size_t region_pixels)
    : region_((region_pixels > 0 ? region_pixels : 20 * pixels) + 4096),
      run_(widest_pixel * line_size),
      line_(line_size),
      xs_(pixels),
      ys_(pixels) {}

void Resampler::remap(const ImageView& image, std::span<const float> xs, std::span<const float> ys,
                      double shrink, std::span<float> out) {
  require_valid(image);
  require_size(xs.size(), out.size(), "xs");
  require_size(ys.size(), out.size(), "ys");
  require(std::isfinite(shrink) && shrink >= 0, "shrink must be finite and not negative");
  require_finite(xs, "xs");
  require_finite(ys, "ys");
  if (out.empty()) return;

  // Work in memory order, and turn the positions instead of the pixels.
  ImageView stored = image;
  if (std::abs(image.column_stride) > std::abs(image.row_stride)) {
    std::swap(stored.rows, stored.columns);
    std::swap(stored.row_stride, stored.column_stride);
    std::swap(xs, ys);
  }
  const bool mirrored = stored.column_stride < 0;
  const auto last = static_cast<float>(stored.columns - 1);
  const auto& kernels = active<ResampleKernels>();
  Interval x_extent = kernels.extent(xs.data(), xs.size());
  if (mirrored) x_extent = {last - x_extent.high, last - x_extent.low};
  const Interval y_extent = kernels.extent(ys.data(), ys.size());

  // Twice the output's resolution, so that bilinear blur barely depends on the sub-pixel phase.
  auto spacing = static_cast<std::ptrdiff_t>(std::clamp<double>(shrink / 2 + 0.5, 1, 256));
  Cover across{}, down{};
  std::size_t stride = 0;
  for (;; ++spacing) {
    across = cover(x_extent, stored.columns, spacing);
    down = cover(y_extent, stored.rows, spacing);
    stride = padded<float>(across.count + 1);
    if ((down.count + 1) * stride <= region_.size()) break;
  }

  const Triangle filter =
      triangle_for(spacing > 1 ? std::max(shrink, static_cast<double>(spacing)) : shrink);
  for (std::size_t row = 0; row < down.count; ++row) {
    float* const values = region_.data() + row * stride;
    reduce_row(stored, down.first + static_cast<std::ptrdiff_t>(row) * spacing, across, spacing,
               filter, run_.data(), line_.data(), values);
    values[across.count] = 0;
  }
  std::fill_n(region_.data() + down.count * stride, stride, 0.0F);

  const float scale = 1 / static_cast<float>(spacing);
  const Region region{region_.data(),
                      down.count,
                      across.count,
                      stride,
                      mirrored ? -scale : scale,
                      ((mirrored ? last : 0) - static_cast<float>(across.first)) * scale,
                      scale,
                      -static_cast<float>(down.first) * scale};
  kernels.sample(region, xs.data(), ys.data(), out.size(), out.data());
  if (image.type == PixelType::float32) require_finite(out, "image");
}

void Resampler::affine(const ImageView& image, const Affine& map, std::size_t columns,
                       std::span<float> out) {
  require(columns > 0 && out.size() % columns == 0 && out.size() <= xs_.size(),
          "out must be whole rows, and no larger than the resampler was made for");
  const auto fill = [&](std::size_t first, AlignedVector<float>& positions) {
    active<ResampleKernels>().ramp(
        static_cast<float>(map[first + 2]), static_cast<float>(map[first]),
        static_cast<float>(map[first + 1]), out.size() / columns, columns, positions.data());
    return std::span<const float>(positions).first(out.size());
  };
  const double shrink = std::max(std::hypot(map[0], map[3]), std::hypot(map[1], map[4]));
  remap(image, fill(0, xs_), fill(3, ys_), shrink, out);
}

void remap(const ImageView& image, std::span<const float> xs, std::span<const float> ys,
           double shrink, std::span<float> out) {
  require_valid(image);
  Resampler(0, padded<float>(image.rows + 1) * padded<float>(image.columns + 1))
      .remap(image, xs, ys, shrink, out);
}

}  // namespace facsfast
