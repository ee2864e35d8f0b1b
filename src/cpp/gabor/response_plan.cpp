#include "gabor/response_plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <vector>

#include "kernels/gabor_staging.hpp"

namespace facsfast::gabor {
namespace {

std::size_t knob(const char* n, std::size_t d) { const char* v = std::getenv(n); return v ? std::atoi(v) : d; }
// Nanoseconds for a vector, as fitted on AVX-512.
constexpr double per_tap = 0.55, per_output = 3, per_transformed = 4;
constexpr double fft_setup = 4'000;

// Overlap-save along one axis.
struct Cover {
  Tiling tiling;
  const Factorisation* factors;
};

// The lengths worth trying.
std::vector<Cover> covers(std::size_t outputs, std::size_t radius) {
  std::vector<Cover> found;
  for (const Factorisation& factors : factorisations()) {
    if (factors.length > std::max<std::size_t>(400, 10 * radius)) break;
    if (factors.length % peak_block != 0 || factors.length <= 2 * radius) continue;
    found.push_back({Tiling::even(outputs, factors.length - 2 * radius, 1), &factors});
    if (found.back().tiling.count() == 1 && factors.length > (outputs + 2 * radius) * 5 / 4) break;
  }
  return found;
}

double fft_cost(const Cover& rows, const Cover& columns, std::size_t lanes) {
  const auto height = static_cast<double>(rows.factors->length);
  const auto width = static_cast<double>(columns.factors->length);
  const double vectors = height * width / static_cast<double>(lanes);
  const double one_way =
      (rows.factors->cost() * width + columns.factors->cost() * height) / static_cast<double>(lanes) +
      per_transformed * vectors;
  const double tiles = static_cast<double>(rows.tiling.count() * columns.tiling.count());
  constexpr double cached = 3'500;  // vectors; a tile needs four times its own size
  return fft_setup + (2 * tiles + 1) * one_way * (vectors > cached ? 1.25 : 1);
}

}  // namespace

ResponsePlan::ResponsePlan(const GaborImage& image, const SingleKernel& kernel, std::size_t lanes,
                           ResponseMethod method) {
  const std::size_t tall = kernel.row_radius(), wide = kernel.column_radius();
  // Tall enough that little is repeated in the margins, and narrow enough that the rows under a
  // kernel stay in the first-level cache.
  rows = Tiling::even(image.rows, std::max<std::size_t>(knob("RT", 64), knob("RM", 16) * tall), 4);
  const std::size_t vectors = std::clamp<std::size_t>(knob("RW", 256) / (2 * tall + 4), 4, 32);
  columns = Tiling::even(image.columns, vectors * lanes, lanes);
  const std::size_t taps =
      kernel.separable()
          ? (wide + 1) * (image.rows + 2 * tall * rows.count()) + (tall + 1) * image.rows
          : (2 * tall * wide + tall + wide + 1) * image.rows;
  nanoseconds = static_cast<double>(divide_up(image.columns, lanes)) *
                (per_tap * static_cast<double>(taps) + per_output * static_cast<double>(image.rows));

  if (method == ResponseMethod::fft) nanoseconds = std::numeric_limits<double>::infinity();
  if (method == ResponseMethod::direct || nanoseconds < 2 * fft_setup) return;
  const std::vector<Cover> column_covers = covers(image.columns, wide);
  for (const Cover& row_cover : covers(image.rows, tall)) {
    for (const Cover& column_cover : column_covers) {
      const double cost = fft_cost(row_cover, column_cover, lanes);
      if (cost >= nanoseconds) continue;
      nanoseconds = cost;
      rows = row_cover.tiling, down = row_cover.factors;
      columns = column_cover.tiling, across = column_cover.factors;
    }
  }
}

}  // namespace facsfast::gabor
