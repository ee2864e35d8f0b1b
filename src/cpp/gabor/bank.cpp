#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

#include "facsfast/aligned.hpp"
#include "facsfast/gabor.hpp"
#include "gabor/fft.hpp"
#include "gabor/separable.hpp"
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

template <class Pixel>
gabor::Frame checked_frame(const gabor::Layout& layout, const Pixel* pixels, float* out) {
  constexpr bool wide = std::is_same_v<Pixel, double>;
  const auto [low, high, finite] =
      active<gabor::StagingKernels<Pixel>>().extremes(pixels, layout.rows * layout.columns);
  require(finite, "image contains NaN or infinity");
  const double zero = wide ? pixels[layout.rows / 2 * layout.columns + layout.columns / 2] : 0;
  require(std::max(high - zero, zero - low) <= (wide ? 1e36 : 1e36F),
          "image must have values within +-1e36");
  return {.image = {pixels, wide ? GaborImage::Type::float64 : GaborImage::Type::float32,
                    layout.rows, layout.columns, gabor::signed_size(layout.columns), 1},
          .out = out,
          .spread = high - low,
          .gain = std::ldexp(1.0, -std::ilogb(std::max(high - low, 1e-36)))};
}

// Whether a map is so faint that single precision may have missed it by 1e-3 of its peak. That
// takes an error of 5e-7 of the pixels' spread, and the worst measured is a third of that.
bool is_faint(std::span<const float> map, double spread) {
  constexpr std::size_t sampling = 127;  // a few samples clear almost any map
  const double least = 5e-4 * spread;
  for (std::size_t i = 0; i < map.size(); i += sampling) {
    if (map[i] >= least) return false;
  }
  return active<gabor::StagingKernels<float>>().extremes(map.data(), map.size()).high < least;
}

// Several filters, with their tasks numbered through.
class Tasks {
 public:
  void add(std::unique_ptr<gabor::TiledFilter> part) {
    count_ += part->tasks();
    scratch_size_ = std::max(scratch_size_, part->scratch_size());
    parts_.push_back(std::move(part));
  }
  std::size_t count() const { return count_; }
  std::size_t scratch_size() const { return scratch_size_; }

  void run(const gabor::Frame& frame, std::size_t task, bool follows, float* scratch) const {
    for (const auto& part : parts_) {
      if (task < part->tasks()) return part->run(frame, task, follows, scratch);
      task -= part->tasks();
    }
  }

  // On one thread this uses `scratch`, and allocates nothing.
  void run_all(const gabor::Frame& frame, int threads, float* scratch) const {
    if (threads == 1) {
      for (std::size_t task = 0; task < count_; ++task) run(frame, task, true, scratch);
      return;
    }
    std::vector<std::size_t> next(static_cast<std::size_t>(threads));
    parallel_for(count_, threads, [&](std::size_t task, std::size_t thread) {
      run(frame, task, task == next[thread], gabor::thread_scratch(scratch_size_));
      next[thread] = task + 1;
    });
  }

 private:
  std::vector<std::unique_ptr<gabor::TiledFilter>> parts_;
  std::size_t count_ = 0, scratch_size_ = 0;
};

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
    for (const double wavelength : settings.wavelengths) {
      const gabor::Filters& filters = scales.emplace_back(wavelength, settings.envelope, layout);
      // The costs ignore the instruction set and the threads, so the choice is the same anywhere.
      const double by_fft = gabor::fft_cost(layout, filters);
      const double by_passes = gabor::separable_cost(layout, filters);
      const bool use_fft = settings.method == GaborMethod::automatic
                               ? by_fft < by_passes
                               : settings.method == GaborMethod::fft;
      methods.push_back(use_fft ? GaborMethod::fft : GaborMethod::separable);
      nanoseconds += use_fft ? by_fft : by_passes;
    }
    std::vector<std::size_t> all(scales.size());
    std::iota(all.begin(), all.end(), 0);
    in_float = plan_tasks<float>(all);
    scratch_size = in_float.scratch_size();
    for (const std::size_t scale : all) {
      in_double.push_back(plan_tasks<double>({scale}));
      scratch_size = std::max(scratch_size, in_double.back().scratch_size());
    }
  }

  template <class T>
  Tasks plan_tasks(const std::vector<std::size_t>& chosen) const {
    std::vector<std::vector<std::size_t>> by_fft;
    std::vector<std::size_t> by_passes;
    for (const std::size_t scale : chosen) {
      if (methods[scale] == GaborMethod::separable) {
        by_passes.push_back(scale);
      } else if (!by_fft.empty() &&
                 gabor::share_transform(layout, scales[by_fft.back()[0]], scales[scale])) {
        by_fft.back().push_back(scale);
      } else {
        by_fft.push_back({scale});
      }
    }
    Tasks tasks;
    for (const auto& group : by_fft) tasks.add(gabor::plan_fft<T>(layout, scales, group));
    // Last, so that its smaller tiles even out the threads' loads.
    if (!by_passes.empty()) tasks.add(gabor::plan_separable<T>(layout, scales, by_passes));
    return tasks;
  }

  std::size_t map_size() const { return layout.output_rows * layout.output_columns; }
  std::size_t output_size() const { return scales.size() * layout.orientations * map_size(); }

  // Single precision first, and then double for each wavelength that has a faint map.
  void filter(const gabor::Frame& frame, int threads, float* scratch) const {
    in_float.run_all(frame, threads, scratch);
    for (std::size_t scale = 0; scale < scales.size(); ++scale) {
      const float* map = frame.out + scale * layout.orientations * map_size();
      for (std::size_t i = 0; i < layout.orientations; ++i, map += map_size()) {
        if (!is_faint({map, map_size()}, frame.spread)) continue;
        in_double[scale].run_all(frame, threads, scratch);
        break;
      }
    }
  }

  template <class Pixel>
  void filter_all(std::span<const Pixel> images, std::span<float> out) const {
    const std::size_t pixels = layout.rows * layout.columns, count = images.size() / pixels;
    require(count > 0 && images.size() % pixels == 0, "image must hold one or more whole images");
    require_size(out.size(), count * output_size(), "out");
    const auto filter_one = [&](std::size_t i, int threads) {
      filter(checked_frame(layout, &images[i * pixels], &out[i * output_size()]), threads,
             gabor::thread_scratch(scratch_size));
    };
    // Whole images stay in one core's cache. Those that would leave threads idle are shared by
    // task.
    const int threads =
        threads_for(count * in_float.count(), static_cast<double>(count) * nanoseconds);
    const int sharing = threads_for(in_float.count(), nanoseconds);
    const std::size_t rest = count % static_cast<std::size_t>(threads);
    const std::size_t whole = rest < static_cast<std::size_t>(sharing) ? count - rest : count;
    parallel_for(whole, whole > 1 ? threads : 1,
                 [&](std::size_t i, std::size_t) { filter_one(i, 1); });
    for (std::size_t i = whole; i < count; ++i) filter_one(i, sharing);
  }

  void require_scale(std::size_t scale) const {
    require(scale < scales.size(), "scale must be from 0 to the number of wavelengths less 1");
  }

  GaborSettings settings;
  gabor::Layout layout{};
  std::vector<gabor::Filters> scales;
  std::vector<GaborMethod> methods;
  Tasks in_float;
  std::vector<Tasks> in_double;  // for each scale
  std::size_t scratch_size = 0;
  double nanoseconds = 0;  // estimated, for one image
};

GaborBank::GaborBank(GaborSettings settings)
    : plan_(std::make_shared<const Plan>(std::move(settings))) {}

const GaborSettings& GaborBank::settings() const { return plan_->settings; }
std::size_t GaborBank::output_rows() const { return plan_->layout.output_rows; }
std::size_t GaborBank::output_columns() const { return plan_->layout.output_columns; }
std::size_t GaborBank::scratch_size() const { return plan_->scratch_size; }
std::size_t GaborBank::output_size() const { return plan_->output_size(); }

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
  plan_->filter(checked_frame(plan_->layout, image.data(), out.data()), 1, scratch.data());
}

void GaborBank::energy(std::span<const float> images, std::span<float> out) const {
  plan_->filter_all(images, out);
}

void GaborBank::energy(std::span<const double> images, std::span<float> out) const {
  plan_->filter_all(images, out);
}

}  // namespace facsfast
