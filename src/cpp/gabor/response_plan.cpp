#include "gabor/response_plan.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/gabor_staging.hpp"

namespace facsfast::gabor {
namespace {

// Nanoseconds for a vector, as fitted on AVX-512.
constexpr double per_dense_tap = 0.8, per_separable_tap = 0.7, per_response = 1.5;
constexpr double per_staged = 3, per_transposed = 2;
constexpr double fft_setup = 2'000;

// Overlap-save along one axis.
struct Coverage {
  Tiling tiling;
  const Factorisation* factors;
};

// The lengths worth trying.
std::vector<Coverage> covers(std::size_t outputs, std::size_t radius) {
  std::vector<Coverage> found;
  for (const Factorisation& factors : factorisations()) {
    if (factors.length > std::max<std::size_t>(512, 10 * radius)) break;
    if (factors.length % peak_block != 0 || factors.length <= 2 * radius) continue;
    found.push_back({Tiling::even(outputs, factors.length - 2 * radius, 1), &factors});
    if (found.back().tiling.count() == 1 && factors.length > (outputs + 2 * radius) * 5 / 4) break;
  }
  return found;
}

double fft_cost(const Coverage& rows, const Coverage& columns, bool separable, std::size_t lanes) {
  const auto strips = [&](std::size_t size) { return static_cast<double>(divide_up(size, lanes)); };
  const std::size_t height = rows.factors->length, width = columns.factors->length;
  const double vectors = static_cast<double>(height) * strips(width);
  const double down = rows.factors->cost() * strips(width);
  const double across = (columns.factors->cost() + per_transposed * static_cast<double>(width)) *
                        strips(separable ? rows.tiling.size : height);
  const auto tiles = static_cast<double>(rows.tiling.count() * columns.tiling.count());
  const double transforms = 2 * tiles + (separable ? 0 : 1);  // one is the kernel's
  constexpr double cached = 4'500;  // vectors; a tile needs three or four times its own size
  return fft_setup + (transforms * (down + across) + tiles * per_staged * vectors) *
                         (vectors > cached ? 1.2 : 1);
}

}  // namespace

ResponsePlan::ResponsePlan(const GaborImage& image, const SingleKernel& kernel, std::size_t lanes,
                           ResponseMethod method) {
  const std::size_t tall = kernel.row_radius(), wide = kernel.column_radius();
  // Tall enough that little is repeated in the margins, and narrow enough that the rows under a
  // kernel stay in the first-level cache.
  rows = Tiling::even(image.rows, std::max<std::size_t>(64, 16 * tall), 4);
  const std::size_t vectors = std::clamp<std::size_t>(256 / (2 * tall + 4), 4, 32);
  columns = Tiling::even(image.columns, vectors * lanes, lanes);
  const auto outputs = static_cast<double>(image.rows);
  const auto lines = static_cast<double>(image.rows + 2 * tall * rows.count());
  const auto across_taps = static_cast<double>(wide + 1), down_taps = static_cast<double>(tall + 1);
  const double filtering =
      kernel.separable()
          ? per_separable_tap * (across_taps * lines + down_taps * outputs)
          : per_dense_tap * static_cast<double>(2 * tall * wide + tall + wide + 1) * outputs;
  nanoseconds = static_cast<double>(divide_up(image.columns, lanes)) *
                (filtering + per_staged * lines + per_response * outputs);

  if (method == ResponseMethod::fft) nanoseconds = std::numeric_limits<double>::infinity();
  if (method == ResponseMethod::direct || nanoseconds < 2 * fft_setup) return;
  const std::vector<Coverage> column_covers = covers(image.columns, wide);
  for (const Coverage& row_cover : covers(image.rows, tall)) {
    for (const Coverage& column_cover : column_covers) {
      const double cost = fft_cost(row_cover, column_cover, kernel.separable(), lanes);
      if (cost >= nanoseconds) continue;
      nanoseconds = cost;
      rows = row_cover.tiling, down = row_cover.factors;
      columns = column_cover.tiling, across = column_cover.factors;
    }
  }
}

}  // namespace facsfast::gabor
