// The whole kernel matrix of one set of samples.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "facsfast/svm_kernel.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "svm/kernel_block.hpp"

namespace facsfast {
namespace {

// Writes a block at (top, left) and its mirror image, a few rows at a time for the cache's sake.
template <class T>
void write_both_halves(const double* block, std::size_t rows, std::size_t columns, std::size_t top,
                       std::size_t left, std::size_t count, T* matrix) {
  constexpr std::size_t band = 16;
  const std::size_t stride = whole_units(columns);
  bool finite = true;
  for (std::size_t first = 0; first < rows; first += band) {
    const std::size_t last = std::min(rows, first + band);
    for (std::size_t r = first; r < last; ++r) {
      std::copy_n(block + r * stride, std::min(columns, top + r - left + 1),
                  matrix + (top + r) * count + left);
    }
    for (std::size_t c = 0; c < columns; ++c) {
      for (std::size_t r = top == left ? std::max(first, c) : first; r < last; ++r) {
        const double value = block[r * stride + c];
        finite &= std::abs(value) <= std::numeric_limits<float>::max();
        matrix[(left + c) * count + top + r] = static_cast<T>(value);
      }
    }
  }
  require_no_overflow(finite);
}

template <class T>
void tabulate(const KernelFunction& kernel, SampleMatrix samples, T* matrix) {
  constexpr std::size_t block_rows = 768, widest = 384;
  const std::size_t count = samples.count;
  const double nanoseconds =
      0.5 * static_cast<double>(count * count) * nanoseconds_per_value(kernel, samples);
  const int threads = threads_for(whole_units(count) / column_unit, nanoseconds);
  Rounding::attempt(kernel, samples, samples, [&](Rounding* rounding) {
    // Each strip rounds its rows anew, so with few samples the threads share one strip.
    const bool shared = rounding != nullptr && count <= widest * static_cast<std::size_t>(threads);
    const auto team = static_cast<std::size_t>(shared ? 1 : threads);
    // Strips of the triangle are of unequal height, so threads need several each.
    const std::size_t width =
        team == 1 ? widest : std::min(widest, whole_units(count / (4 * team) + 1));
    std::vector<KernelBlock> blocks;
    while (blocks.size() < team) blocks.emplace_back(shared ? threads : 1);
    const auto fill_strip = [&](std::size_t strip, std::size_t thread) {
      const std::size_t left = strip * width, columns = std::min(width, count - left);
      for (std::size_t top = left; top < count; top += block_rows) {
        const std::size_t rows = std::min(block_rows, count - top);
        const double* block =
            blocks[thread].compute(kernel, rounding, {samples.rows(top, rows), rows},
                                   {samples.rows(left, columns), columns}, top == left);
        write_both_halves(block, rows, columns, top, left, count, matrix);
      }
    };
    parallel_for((count + width - 1) / width, static_cast<int>(team), fill_strip);
  });
}

}  // namespace

void kernel_matrix(const KernelFunction& kernel, SampleMatrix samples, std::span<double> matrix) {
  require(kernel.form != KernelForm::precomputed, "kernel must not be precomputed");
  require(samples.count > 0 && samples.features > 0, "samples must not be empty");
  require_size(matrix.size(), samples.count * samples.count, "matrix");
  tabulate(kernel, samples, matrix.data());
}

void kernel_matrix(const KernelFunction& kernel, SampleMatrix samples, float* matrix) {
  tabulate(kernel, samples, matrix);
}

}  // namespace facsfast
