#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "facsfast/aligned.hpp"
#include "facsfast/gabor.hpp"
#include "gabor/fft.hpp"
#include "gabor/separable.hpp"
#include "kernels/magnitude.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

bool counts_up_to(std::size_t count, std::size_t most) { return count >= 1 && count <= most; }

void check(const GaborSettings& settings) {
  require(counts_up_to(settings.rows, 65'536) && counts_up_to(settings.columns, 65'536),
          "shape must have from 1 to 65536 rows and columns");
  require(counts_up_to(settings.stride, 65'536), "stride must be from 1 to 65536");
  require(counts_up_to(settings.orientations, 256), "orientations must be from 1 to 256");
  require(counts_up_to(settings.wavelengths.size(), 256), "wavelengths must hold 1 to 256 values");
  require_finite(settings.wavelengths, "wavelengths");
  require(settings.envelope >= 0.1, "envelope must be at least 0.1 wavelengths");
  for (const double wavelength : settings.wavelengths) {
    require(wavelength >= 2, "wavelengths must be at least 2 pixels");
    const double deviation = settings.envelope * wavelength;
    require(deviation >= 0.5 && deviation <= 512,
            "envelope * wavelengths must be from 0.5 to 512 pixels");
  }
}

// Checks the pixels, and finds their gain.
gabor::Frame checked_frame(std::span<const float> image, float* out) {
  const float largest = active<MagnitudeKernels>().largest(image.data(), image.size());
  require(std::isfinite(largest), "image contains NaN or infinity");
  require(largest <= 1e36F, "image must have values within +-1e36");
  return {image.data(), out, std::ldexp(1.0F, -std::ilogb(std::max(largest, 1e-36F)))};
}

// The calling thread's scratch. It is kept, since fresh pages cost more than a small image does.
float* thread_scratch(std::size_t size) {
  thread_local AlignedVector<float> scratch;
  if (scratch.size() < size) scratch = AlignedVector<float>(size);
  return scratch.data();
}

}  // namespace

struct GaborBank::Plan {
  explicit Plan(GaborSettings wanted) : settings(std::move(wanted)) {
    check(settings);
    layout = {settings.rows,
              settings.columns,
              settings.stride,
              gabor::divide_up(settings.rows, settings.stride),
              gabor::divide_up(settings.columns, settings.stride),
              settings.orientations};
    std::vector<std::size_t> separable_scales;
    for (std::size_t scale = 0; scale < settings.wavelengths.size(); ++scale) {
      const gabor::Filters& filters =
          scales.emplace_back(settings.wavelengths[scale], settings.envelope, layout);
      // The costs ignore the instruction set and the threads, so the choice is the same anywhere.
      const double by_fft = gabor::fft_cost(layout, filters);
      const double by_passes = gabor::separable_cost(layout, filters);
      const bool use_fft = settings.method == GaborMethod::automatic
                               ? by_fft < by_passes
                               : settings.method == GaborMethod::fft;
      methods.push_back(use_fft ? GaborMethod::fft : GaborMethod::separable);
      nanoseconds += use_fft ? by_fft : by_passes;
      if (use_fft) {
        parts.push_back(gabor::plan_fft(layout, filters, scale));
      } else {
        separable_scales.push_back(scale);
      }
    }
    // Last, so that its many small tiles even out the threads' loads.
    if (!separable_scales.empty()) {
      parts.push_back(gabor::plan_separable(layout, scales, separable_scales));
    }
    for (const auto& part : parts) {
      tiles += part->tiles();
      scratch_size = std::max(scratch_size, part->scratch_size());
    }
  }

  // Tiles are numbered through all the parts.
  void run(const gabor::Frame& frame, std::size_t tile, float* scratch) const {
    for (const auto& part : parts) {
      if (tile < part->tiles()) return part->run(frame, tile, scratch);
      tile -= part->tiles();
    }
  }

  void require_scale(std::size_t scale) const {
    require(scale < scales.size(), "scale must be from 0 to the number of wavelengths less 1");
  }

  GaborSettings settings;
  gabor::Layout layout{};
  std::vector<gabor::Filters> scales;
  std::vector<GaborMethod> methods;
  std::vector<std::unique_ptr<gabor::TiledFilter>> parts;
  std::size_t tiles = 0, scratch_size = 0;
  double nanoseconds = 0;  // estimated, for one image
};

GaborBank::GaborBank(GaborSettings settings)
    : plan_(std::make_shared<const Plan>(std::move(settings))) {}

const GaborSettings& GaborBank::settings() const { return plan_->settings; }
std::size_t GaborBank::output_rows() const { return plan_->layout.output_rows; }
std::size_t GaborBank::output_columns() const { return plan_->layout.output_columns; }
std::size_t GaborBank::scratch_size() const { return plan_->scratch_size; }

std::size_t GaborBank::output_size() const {
  return plan_->scales.size() * settings().orientations * output_rows() * output_columns();
}

GaborMethod GaborBank::method(std::size_t scale) const {
  plan_->require_scale(scale);
  return plan_->methods[scale];
}

std::size_t GaborBank::kernel_side(std::size_t scale) const {
  plan_->require_scale(scale);
  return 2 * plan_->scales[scale].radius() + 1;
}

std::vector<std::complex<double>> GaborBank::kernel(std::size_t scale,
                                                    std::size_t orientation) const {
  plan_->require_scale(scale);
  require(orientation < settings().orientations,
          "orientation must be from 0 to the number of orientations less 1");
  return plan_->scales[scale].kernel(orientation);
}

void GaborBank::energy(std::span<const float> image, std::span<float> out,
                       std::span<float> scratch) const {
  require_size(image.size(), settings().rows * settings().columns, "image");
  require_size(out.size(), output_size(), "out");
  require(scratch.size() >= scratch_size(), "scratch must hold at least scratch_size() floats");
  require(reinterpret_cast<std::uintptr_t>(scratch.data()) % widest_vector_bytes == 0,
          "scratch must be aligned to 64 bytes");
  const gabor::Frame frame = checked_frame(image, out.data());
  for (std::size_t tile = 0; tile < plan_->tiles; ++tile) plan_->run(frame, tile, scratch.data());
}

void GaborBank::energy(std::span<const float> images, std::span<float> out) const {
  const std::size_t pixels = settings().rows * settings().columns, count = images.size() / pixels;
  require(count > 0 && images.size() % pixels == 0, "image must hold one or more whole images");
  require_size(out.size(), count * output_size(), "out");
  const auto image = [&](std::size_t i) { return images.subspan(i * pixels, pixels); };
  const auto maps = [&](std::size_t i) { return out.subspan(i * output_size(), output_size()); };
  const int threads =
      threads_for(count * plan_->tiles, static_cast<double>(count) * plan_->nanoseconds);

  // Whole images stay in one core's cache. Those that would leave threads idle are shared by tile.
  const std::size_t whole = count - count % static_cast<std::size_t>(threads);
  parallel_for(whole, whole > 0 ? threads : 1, [&](std::size_t i, std::size_t) {
    energy(image(i), maps(i), {thread_scratch(scratch_size()), scratch_size()});
  });
  if (whole == count) return;
  std::vector<gabor::Frame> frames;
  for (std::size_t i = whole; i < count; ++i) {
    frames.push_back(checked_frame(image(i), maps(i).data()));
  }
  parallel_for(frames.size() * plan_->tiles, threads, [&](std::size_t task, std::size_t) {
    plan_->run(frames[task / plan_->tiles], task % plan_->tiles, thread_scratch(scratch_size()));
  });
}

}  // namespace facsfast
