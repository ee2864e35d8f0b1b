#include "facsfast/interpolation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/interpolation.hpp"
#include "kernels/spline_prefilter.hpp"
#include "kernels/value_range.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

std::size_t pieces(std::size_t size, std::size_t piece) { return (size + piece - 1) / piece; }

ValueRange joined(ValueRange a, ValueRange b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

GridReading reading_of(const Grid& grid, const PositionMap& map, const Canvas& canvas) {
  require(grid.data != nullptr && std::ranges::min(grid.shape) > 0, "image is empty");
  require(map.has_depth() || grid.shape[2] == 1, "a volume needs positions with three axes");
  GridReading reading{grid.data, grid.type, map.has_depth() ? 3U : 2U, grid.shape[3], {}, {},
                      grid.strides[3], canvas};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    reading.lengths[axis] = static_cast<double>(grid.shape[axis]);
    reading.strides[axis] = static_cast<double>(grid.strides[axis]);
  }
  return reading;
}

// Locates each tile of the canvas and hands it to `sample`, which reads `taps` values a channel.
template <class Sample>
Sampled sample_tiles(const GridReading& grid, const PositionMap& map, double taps,
                     const Sample& sample) {
  const Canvas& canvas = grid.canvas;
  const std::size_t height = std::min(map.tile_rows(), canvas.rows), width = map.tile_columns();
  if (height == 0) return {};
  const std::size_t across = pieces(canvas.columns, width), area = height * width;
  // A task is a run of tiles, so that two threads seldom fault on one page of a new canvas.
  const std::size_t tiles = across * pieces(canvas.rows, height);
  const std::size_t run = std::max<std::size_t>(1, tiles / 32), tasks = pieces(tiles, run);
  const auto pixels = static_cast<double>(canvas.rows * canvas.columns);
  const int threads = threads_for(tasks, pixels * (0.5 + 0.15 * taps * static_cast<double>(grid.channels)));

  AlignedVector<double> scratch(static_cast<std::size_t>(threads) * grid.axes * area);
  std::vector<Sampled> results(tasks);
  const auto merge = [](Sampled a, Sampled b) {
    return Sampled{joined(a.range, b.range), a.filled || b.filled};
  };
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t thread) {
    double* const xs = scratch.data() + thread * grid.axes * area;
    for (std::size_t index = task * run; index < std::min((task + 1) * run, tiles); ++index) {
      const std::size_t top = index / across * height, left = index % across * width;
      const Tile tile{top, left, std::min(height, canvas.rows - top),
                      std::min(width, canvas.columns - left), width, xs, xs + area, xs + 2 * area};
      map.locate(tile);
      results[task] = merge(results[task], sample(tile));
    }
  });
  return std::accumulate(results.begin(), results.end(), Sampled{}, merge);
}

}  // namespace

Sampled interpolate(const Grid& grid, const PositionMap& map, const Interpolation& how,
                    const Canvas& canvas) {
  const GridReading reading = reading_of(grid, map, canvas);
  require(canvas.type == SampleType::float32 || canvas.type == SampleType::float64,
          "out must be float32 or float64");
  require(how.interpolant < Interpolant::spline2 || grid.type == SampleType::float64,
          "a spline's coefficients must be float64");
  const double taps = std::pow(how.interpolant == Interpolant::linear ? 2 : 4, reading.axes);
  const auto kernel = active<InterpolationKernels>().interpolate;
  return sample_tiles(reading, map, taps, [&](const Tile& tile) { return kernel(reading, how, tile); });
}

bool copy_nearest(const Grid& grid, const PositionMap& map, Border border, const void* fill,
                  const Canvas& canvas) {
  const GridReading reading = reading_of(grid, map, canvas);
  require(canvas.type == grid.type, "out must have the image's type");
  const auto copy = active<NearestKernels>().copy;
  const auto sample = [&](const Tile& tile) {
    return Sampled{no_values, copy(reading, border, fill, tile)};
  };
  return sample_tiles(reading, map, 1, sample).filled;
}

ValueRange value_range(const void* values, SampleType type, std::size_t size) {
  constexpr std::size_t chunk = 1U << 16U;
  std::vector<ValueRange> ranges(pieces(size, chunk));
  const auto range = active<ValueRangeKernels>().range;
  const int threads = threads_for(ranges.size(), 0.03 * static_cast<double>(size));
  parallel_for(ranges.size(), threads, [&](std::size_t task, std::size_t) {
    ranges[task] = range(values, type, task * chunk, std::min((task + 1) * chunk, size));
  });
  return std::accumulate(ranges.begin(), ranges.end(), no_values, joined);
}

void spline_prefilter(std::span<double> values, std::size_t length, std::size_t inner, int degree,
                      Border border) {
  // The roots inside the unit circle of the sampled B-spline's z-transform.
  constexpr double poles[4][2]{{-0.1715728752538099, 0},
                               {-0.2679491924311227, 0},
                               {-0.3613412259002202, -0.013725429297339121},
                               {-0.4305753470999738, -0.04309628820326465}};
  require(degree >= 2 && degree <= 5, "a spline's degree must be from 2 to 5");
  require(length > 0 && inner > 0 && values.size() % (length * inner) == 0, "values must be whole lines");
  require(border >= Border::symmetric, "a spline's border must be symmetric, reflect or wrap");
  if (length == 1) return;
  const double* pole = poles[degree - 2];
  const auto horizon = static_cast<std::size_t>(std::log(1e-17) / std::log(-pole[0]));
  const SplineLines lines{values.data(), length, inner, values.size() / length, {pole[0], pole[1]}, horizon, border};

  constexpr std::size_t width = SplineLines::width, run = 8 * width;
  const std::size_t tasks = pieces(lines.lines, run), room = width * (length + 2 * horizon);
  const int threads = threads_for(tasks, 0.5 * static_cast<double>(values.size()));
  AlignedVector<double> scratch(static_cast<std::size_t>(threads) * room);
  const auto filter = active<SplinePrefilterKernels>().filter;
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t thread) {
    const std::size_t end = std::min((task + 1) * run, lines.lines);
    for (std::size_t first = task * run; first < end; first += width) {
      filter(lines, first, &scratch[thread * room]);
    }
  });
}

}  // namespace facsfast
