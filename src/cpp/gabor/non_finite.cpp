// The work follows the bad pixels: only the stretches of output within their reach are visited.
#include <algorithm>
#include <cmath>
#include <vector>

#include "facsfast/gabor_filter.hpp"
#include "gabor/tiling.hpp"
#include "kernels/gabor_response.hpp"
#include "kernels/gabor_staging.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace gabor {
namespace {

// Zeroes the finite values of a line that starts at the first output's first tap, and lists the
// stretches of outputs that the others reach.
template <class T>
void find_stretches(std::span<T> line, std::size_t taps, std::vector<Range>& stretches) {
  const std::size_t outputs = line.size() - (taps - 1);
  stretches.clear();
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (std::isfinite(line[at])) {
      line[at] = 0;
      continue;
    }
    const std::size_t first = at - std::min(at, taps - 1), end = std::min(at + 1, outputs);
    if (stretches.empty() || stretches.back().first + stretches.back().count < first) {
      stretches.push_back({first, 0});
    }
    stretches.back().count = end - stretches.back().first;
  }
}

template <class T>
void spread_into(const GaborImage& image, std::span<const T> weights, std::size_t taps, Range rows,
                 T* part) {
  const auto& staging = active<StagingKernels<T>>();
  const std::size_t side = weights.size() / taps, length = image.columns + taps - 1;
  const Lines down{signed_size(rows.first) - signed_size(side / 2), rows.count + side - 1};
  std::vector<T> line(length + padded<T>(1));
  std::vector<Range> stretches;
  for (std::size_t i = 0; i < down.count; ++i) {
    staging.stage(image, down, {i, 1}, {-signed_size(taps / 2), length}, {}, line.data());
    if (staging.extremes(line.data(), length).finite) continue;
    find_stretches(std::span(line).first(length), taps, stretches);
    for (std::size_t y = i - std::min(i, side - 1); y < std::min(i + 1, rows.count); ++y) {
      T* out = part + (rows.first + y) * image.columns;
      for (const auto [first, count] : stretches) {
        active<ResponseKernels<T>>().spread(&line[first], &weights[(side - 1 - (i - y)) * taps],
                                            taps, out + first, count);
      }
    }
  }
}

}  // namespace
}  // namespace gabor

template <class T>
void spread_non_finite(const GaborImage& image, std::span<const T> weights,
                       std::size_t weight_columns, std::span<T> part) {
  require(image.rows > 0 && image.columns > 0, "image must not be empty");
  require(weights.size() % 2 == 1 && weight_columns > 0 && weights.size() % weight_columns == 0,
          "weights must have odd sides");
  require_size(part.size(), image.rows * image.columns, "part");
  const auto bands = gabor::Tiling::even(image.rows, 64 + 4 * weights.size() / weight_columns, 1);
  parallel_for(bands.count(), threads_for(bands.count(), 0.3 * static_cast<double>(part.size())),
               [&](std::size_t band, std::size_t) {
                 gabor::spread_into(image, weights, weight_columns, bands[band], part.data());
               });
}

template void spread_non_finite(const GaborImage&, std::span<const float>, std::size_t,
                                std::span<float>);
template void spread_non_finite(const GaborImage&, std::span<const double>, std::size_t,
                                std::span<double>);

}  // namespace facsfast
