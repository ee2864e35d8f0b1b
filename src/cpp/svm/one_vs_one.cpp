// The margins of every pair of classes.
#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <vector>

#include "facsfast/svm_one_vs_one.hpp"
#include "kernels/finite.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "svm/kernel_block.hpp"

namespace facsfast {
namespace {

// The pair that row `row` of the coefficients serves for the vectors of class `own`.
std::size_t pair_of(std::size_t own, std::size_t row, std::size_t classes) {
  const std::size_t first = std::min(own, row), second = row < own ? own : row + 1;
  return first * (2 * classes - first - 1) / 2 + second - first - 1;
}

class Decision {
 public:
  Decision(const OneVsOne& machine, SampleMatrix samples, double* margins)
      : machine_(machine), samples_(samples), margins_(margins), starts_(classes_ + 1) {
    std::inclusive_scan(machine.counts.begin(), machine.counts.end(), starts_.begin() + 1,
                        std::plus<>(), std::size_t{0});
  }

  void of_precomputed() const {
    constexpr std::size_t block = 64;
    const std::size_t blocks = (samples_.count + block - 1) / block;
    const auto work = samples_.count * (samples_.features + vectors_ * classes_);
    const int threads = threads_for(blocks, 0.2 * static_cast<double>(work));
    samples_.visit([&]<class T>(const T* data) {
      parallel_for(blocks, threads, [&](std::size_t task, std::size_t) {
        std::vector<double> values(vectors_), parts(classes_);
        for (std::size_t s = task * block; s < std::min(samples_.count, (task + 1) * block); ++s) {
          const T* row = data + s * samples_.features;
          require_no_overflow(all_finite(samples_.rows(s, 1)));
          for (std::size_t v = 0; v < vectors_; ++v) values[v] = row[machine_.support[v]];
          weigh_row(values.data(), parts.data(), margins_ + s * pairs_);
        }
      });
    });
  }

  // Reading the vectors takes all the time, so they are used where they lie.
  void of_few() const {
    const std::size_t features = samples_.features, count = samples_.count;
    Scratch<double> memory;
    const std::size_t stride = padded<double>(features);
    double* wide = memory.reserve(count * (stride + vectors_) + classes_);
    double *values = wide + count * stride, *parts = values + count * vectors_;
    samples_.visit([&](const auto* data) {
      for (std::size_t s = 0; s < count; ++s) {
        std::copy_n(data + s * features, features, wide + s * stride);
      }
    });
    // Each call starts where the last one ended, with the vectors that are still in cache.
    thread_local bool last_went_back = false;
    const bool backwards = last_went_back = !last_went_back;
    const std::size_t group = swept_together * (1 + 4096 / features);
    const std::size_t groups = (vectors_ + group - 1) / group;
    const int threads =
        threads_for(groups, 0.04 * static_cast<double>(count * vectors_ * features));
    const auto runs = static_cast<std::size_t>(threads);
    machine_.vectors.visit([&]<class T>(const T* vectors) {
      const auto& kernels = of_type<T>(active<SvmRowKernels>());
      const auto sweep =
          machine_.kernel.of_distance() ? kernels.squared_distances : kernels.products;
      parallel_for(runs, threads, [&](std::size_t run, std::size_t) {
        const std::size_t begin = groups * run / runs, end = groups * (run + 1) / runs;
        for (std::size_t i = begin; i < end; ++i) {
          const std::size_t first = (backwards ? begin + end - 1 - i : i) * group;
          for (std::size_t s = 0; s < count; ++s) {
            sweep(wide + s * stride, vectors + first * features, std::min(group, vectors_ - first),
                  features, features, values + s * vectors_ + first);
          }
        }
      });
    });
    require_no_overflow(active<SvmRowKernels>().apply(machine_.kernel, values, count * vectors_));
    for (std::size_t s = 0; s < count; ++s) {
      weigh_row(values + s * vectors_, parts, margins_ + s * pairs_);
    }
  }

  void of_many(Rounding* rounding) const {
    const double nanoseconds = static_cast<double>(samples_.count * vectors_) *
                               nanoseconds_per_value(machine_.kernel, samples_);
    const int threads = threads_for((samples_.count + 15) / 16, nanoseconds);
    // Wide blocks read long vectors fewer times; narrow ones keep the kernel values in cache.
    const std::size_t widest =
        samples_.features > 256 && classes_ < 32 ? (rounding != nullptr ? 384 : 192) : column_unit;
    const auto team = static_cast<std::size_t>(threads);
    const std::size_t rounds = (samples_.count + widest * team - 1) / (widest * team);
    const std::size_t width = padded<float>((samples_.count + rounds * team - 1) / (rounds * team));
    std::vector<Workspace> workspaces(team);
    parallel_for((samples_.count + width - 1) / width, threads,
                 [&](std::size_t task, std::size_t thread) {
                   of_block(task * width, std::min(width, samples_.count - task * width), rounding,
                            workspaces[thread]);
                 });
  }

 private:
  struct Workspace {
    KernelBlock block;
    Scratch<double> sums;
  };

  // One sample's margins from its kernel values. parts: room for a value per class.
  void weigh_row(const double* values, double* parts, double* margins) const {
    const auto products = active<SvmRowKernels>().doubles.products;
    std::fill_n(margins, pairs_, 0.0);
    for (std::size_t own = 0; own < classes_; ++own) {
      products(values + starts_[own], machine_.coefficients.data() + starts_[own], classes_ - 1,
               vectors_, starts_[own + 1] - starts_[own], parts);
      for (std::size_t row = 0; row + 1 < classes_; ++row) {
        margins[pair_of(own, row, classes_)] += parts[row];
      }
    }
    for (std::size_t pair = 0; pair < pairs_; ++pair) margins[pair] += machine_.intercepts[pair];
  }

  void of_block(std::size_t first_sample, std::size_t count, Rounding* rounding,
                Workspace& workspace) const {
    constexpr std::size_t block_vectors = 768;
    const std::size_t stride = whole_units(count);
    double* totals =
        workspace.sums.reserve((pairs_ + panel_tile_rows) * stride);  // pairs x samples
    std::fill_n(totals, pairs_ * stride, 0.0);
    for (std::size_t first = 0; first < vectors_; first += block_vectors) {
      const std::size_t size = std::min(block_vectors, vectors_ - first);
      const double* values = workspace.block.compute(machine_.kernel, rounding,
                                                     {machine_.vectors.rows(first, size), size},
                                                     {samples_.rows(first_sample, count), count});
      for (std::size_t own = 0; own < classes_; ++own) {
        const std::size_t begin = std::max(first, starts_[own]);
        const std::size_t end = std::min(first + size, starts_[own + 1]);
        if (begin < end)
          weigh_block(own, begin, end, values + (begin - first) * stride, count, totals);
      }
    }
    for (std::size_t s = 0; s < count; ++s) {
      double* margins = margins_ + (first_sample + s) * pairs_;
      for (std::size_t pair = 0; pair < pairs_; ++pair) {
        margins[pair] = totals[pair * stride + s] + machine_.intercepts[pair];
      }
    }
  }

  // Adds the vectors [begin, end) of one class to its pairs. values: those vectors x samples.
  void weigh_block(std::size_t own, std::size_t begin, std::size_t end, const double* values,
                   std::size_t count, double* totals) const {
    const auto& kernels = active<SvmPanelKernels>().doubles;
    const std::size_t stride = whole_units(count);
    double* parts = totals + pairs_ * stride;
    std::array<const double*, panel_tile_rows> rows{};
    for (std::size_t first = 0; first + 1 < classes_; first += rows.size()) {
      const std::size_t size = std::min(rows.size(), classes_ - 1 - first);
      for (std::size_t r = 0; r < size; ++r) {
        rows[r] = &machine_.coefficients[(first + r) * vectors_ + begin];
      }
      kernels.products({rows.data(),
                        rows.data(),
                        size,
                        {values, count, stride, kernels.width},
                        end - begin,
                        parts,
                        stride,
                        false});
      for (std::size_t r = 0; r < size; ++r) {
        double* total = totals + pair_of(own, first + r, classes_) * stride;
        for (std::size_t s = 0; s < count; ++s) total[s] += parts[r * stride + s];
      }
    }
  }

  const OneVsOne& machine_;
  SampleMatrix samples_;
  double* margins_;
  std::size_t classes_ = machine_.counts.size(), pairs_ = pair_count(classes_);
  std::size_t vectors_ = machine_.coefficients.size() / (classes_ - 1);
  std::vector<std::size_t> starts_;
};

}  // namespace

void OneVsOne::decide(SampleMatrix samples, std::span<double> margins) const {
  require(counts.size() >= 2 && std::ranges::min(counts) >= 0,
          "counts must hold at least two classes, and no negative value");
  const auto total = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  require(total > 0, "vectors must not be empty");
  require(samples.count > 0 && samples.features > 0, "samples must not be empty");
  require_size(coefficients.size(), (counts.size() - 1) * total, "coefficients");
  require_size(intercepts.size(), pair_count(counts.size()), "intercepts");
  require_size(margins.size(), samples.count * intercepts.size(), "margins");
  const Decision decision(*this, samples, margins.data());
  if (kernel.form == KernelForm::precomputed) {
    require_size(support.size(), total, "support");
    const auto is_column = [&](std::int32_t i) {
      return static_cast<std::size_t>(i) < samples.features;
    };
    require(std::ranges::all_of(support, is_column), "support must be columns of the samples");
    decision.of_precomputed();
  } else {
    require(vectors.count == total && vectors.features == samples.features,
            "vectors must match the counts and the samples' features");
    Rounding::attempt(kernel, vectors, samples, [&](Rounding* rounding) {
      samples.count <= few_samples ? decision.of_few() : decision.of_many(rounding);
    });
  }
  require_no_overflow(active<FiniteKernels>().doubles(margins.data(), margins.size()));
}

}  // namespace facsfast
