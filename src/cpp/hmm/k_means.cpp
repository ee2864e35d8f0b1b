#include "facsfast/k_means.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "facsfast/aligned.hpp"
#include "kernels/k_means.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr std::size_t tile = PointTiles::size, group = PointTiles::group, most_steps = 300;

// Of the mean variance: a run ends once the centres' squared shifts sum to no more.
constexpr double tolerance = 1e-4;

double squared_norm(const double* values, std::size_t size) {
  return std::inner_product(values, values + size, values, 0.0);
}

// The points less their mean, both in rows and in tiles.
struct Points {
  Points(std::span<const double> given, std::size_t width, bool single)
      : count(given.size() / width),
        padded_count((count + tile - 1) / tile * tile),
        features(width),
        mean(width),
        rows(given.begin(), given.end()),
        tiled(padded_count * width),
        norms(padded_count) {
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t f = 0; f < features; ++f) mean[f] += given[i * features + f];
    }
    for (double& sum : mean) sum /= static_cast<double>(count);
    for (std::size_t i = 0; i < count; ++i) {
      double* column = &tiled[i / group * group * features + i % group];
      for (std::size_t f = 0; f < features; ++f) {
        column[f * group] = rows[i * features + f] -= mean[f];
      }
      norms[i] = squared_norm(row(i), features);
    }
    const double total = std::accumulate(norms.begin(), norms.end(), 0.0);
    const double root = std::sqrt(static_cast<double>(count));
    least_shift = tolerance * total / static_cast<double>(given.size());
    slack = 1e-14 * static_cast<double>(features + 16) * std::ranges::max(norms);
    total_slack = 1e-12 * total + slack * root;
    shift_slack = (single ? 1e-3 : 1e-9) * least_shift;
    if (!single) return;
    // Worst cases would make everything a tie. These are about three standard errors of float32's
    // running sums.
    slack += 0x1p-24 * (4 + root / 6) * total / static_cast<double>(count);
    total_slack += 0x1p-24 * (2 + 0.7 * root) * total;
  }

  const double* row(std::size_t i) const { return &rows[i * features]; }
  PointTiles tiles() const { return {padded_count / tile, features, tiled.data(), norms.data()}; }

  std::size_t count, padded_count, features;
  std::vector<double> mean, rows;
  AlignedVector<double> tiled, norms;
  double least_shift, shift_slack;
  double slack, total_slack;  // well above the rounding of a squared distance, and of their sum
};

struct Run {
  std::vector<double> centres;
  std::vector<std::int32_t> labels;
  double inertia = 0;
};

// One thread's scratch. Each stage returns false at a near tie.
class Runner {
 public:
  Runner(const Points& points, std::size_t clusters, std::size_t trials)
      : points_(points),
        clusters_(clusters),
        trials_(trials),
        terms_(std::max(clusters, trials) * (points.features + 1)),
        gaps_(points.padded_count),
        trial_gaps_(trials * points.padded_count),
        labels_(points.padded_count),
        moves_(points.count) {}

  bool seed(const double* draws, std::int32_t* seeds) {
    const auto count = static_cast<double>(points_.count);
    const double place = *draws++ * count;
    if (std::abs(place - std::round(place)) < 1e-15 * count * count) return false;
    std::fill_n(gaps_.begin(), points_.count, std::numeric_limits<double>::infinity());
    std::vector<std::size_t> candidates{static_cast<std::size_t>(place)};
    for (std::size_t c = 0; add_seed(candidates, seeds[c]); ++c) {
      if (c + 1 == clusters_) return true;
      tile_totals_.clear();
      double total = 0;
      for (const double* gap = gaps_.data(); gap != gaps_.data() + gaps_.size(); gap += tile) {
        tile_totals_.push_back(total += std::reduce(gap, gap + tile));
      }
      candidates.clear();
      for (std::size_t trial = 0; trial < trials_; ++trial) {
        const auto found = find(*draws++ * total);
        if (!found) return false;
        candidates.push_back(*found);
      }
    }
    return false;
  }

  // Only the points that change cluster touch the sums.
  bool refine(const std::int32_t* seeds, Run& result) {
    const std::size_t features = points_.features;
    std::vector<double>& centres = result.centres;
    for (std::size_t c = 0; c < clusters_; ++c) {
      const double* point = points_.row(static_cast<std::size_t>(seeds[c]));
      centres.insert(centres.end(), point, point + features);
    }
    std::vector<double> sums(clusters_ * (features + 1));
    std::ranges::fill(labels_, -2);
    std::fill_n(labels_.begin(), points_.count, -1);
    for (std::size_t step = 1, last = most_steps + 1;; ++step) {
      for (std::size_t c = 0; c < clusters_; ++c) set_terms(c, &centres[c * features]);
      const auto [moves, inertia, margin] =
          kernels_.assign(points_.tiles(), terms_.data(), clusters_, labels_.data(), moves_.data());
      if (margin <= points_.slack) return false;
      result.inertia = inertia;
      if (moves == 0 || step == last) break;
      kernels_.transfer(points_.rows.data(), features, moves_.data(), moves, labels_.data(),
                        sums.data());
      double shift = 0;
      for (std::size_t c = 0; c < clusters_; ++c) {
        const double* sum = &sums[c * (features + 1)];
        if (sum[features] == 0) return false;
        for (std::size_t f = 0; f < features; ++f) {
          const double mean = sum[f] / sum[features];
          const double change = mean - std::exchange(centres[c * features + f], mean);
          shift += change * change;
        }
      }
      if (std::abs(shift - points_.least_shift) < points_.shift_slack) return false;
      if (shift <= points_.least_shift) last = step + 1;
    }
    result.labels.assign(labels_.data(), labels_.data() + points_.count);
    return true;
  }

 private:
  void set_terms(std::size_t index, const double* centre) {
    const std::size_t features = points_.features;
    double* terms = &terms_[index * (features + 1)];
    std::transform(centre, centre + features, terms, [](double value) { return -2 * value; });
    terms[features] = squared_norm(centre, features);
  }

  // The first point at which the running sum of gaps reaches `target`.
  std::optional<std::size_t> find(double target) const {
    const auto after = std::ranges::lower_bound(tile_totals_, target);
    if (after == tile_totals_.end()) return std::nullopt;
    double sum = after == tile_totals_.begin() ? 0 : after[-1];
    std::size_t i = static_cast<std::size_t>(after - tile_totals_.begin()) * tile;
    for (; i + 1 < points_.count && sum + gaps_[i] < target; ++i) sum += gaps_[i];
    if (std::min(target - sum, sum + gaps_[i] - target) <= points_.total_slack) return std::nullopt;
    return i;
  }

  // Adds the candidate that leaves the least sum of squared gaps to the nearest seed.
  bool add_seed(const std::vector<std::size_t>& candidates, std::int32_t& seed) {
    const std::size_t count = candidates.size(), features = points_.features;
    std::vector<double> sums(count);
    for (std::size_t c = 0; c < count; ++c) set_terms(c, points_.row(candidates[c]));
    kernels_.distances(points_.tiles(), terms_.data(), count, gaps_.data(), trial_gaps_.data(),
                       sums.data());
    const auto best = static_cast<std::size_t>(std::ranges::min_element(sums) - sums.begin());
    const double* chosen = points_.row(candidates[best]);
    for (std::size_t c = 0; c < count; ++c) {
      if (sums[c] - sums[best] > points_.total_slack) continue;
      if (!std::equal(chosen, chosen + features, points_.row(candidates[c]))) return false;
    }
    seed = static_cast<std::int32_t>(candidates[best]);
    std::copy_n(&trial_gaps_[best * gaps_.size()], gaps_.size(), gaps_.begin());
    return true;
  }

  const KMeansKernels& kernels_ = active<KMeansKernels>();
  const Points& points_;
  std::size_t clusters_, trials_;
  std::vector<double> terms_, tile_totals_;
  AlignedVector<double> gaps_, trial_gaps_, labels_;
  std::vector<KMeansKernels::Move> moves_;
};

// Whether each of the first's clusters lies within one of the second's.
bool same_partition(const Run& first, const Run& second, std::size_t clusters) {
  std::vector<std::int32_t> images(clusters, -1);
  return std::ranges::equal(first.labels, second.labels, [&](std::int32_t own, std::int32_t other) {
    std::int32_t& image = images[static_cast<std::size_t>(own)];
    if (image < 0) image = other;
    return image == other;
  });
}

// The first run with the best partition, or null at a near tie.
Run* best_of(std::vector<Run>& runs, std::size_t clusters, double slack) {
  Run* best = runs.data();
  for (Run& run : runs) {
    const double gain = best->inertia - run.inertia;
    if (gain < -slack || same_partition(run, *best, clusters)) continue;
    if (gain <= slack) return nullptr;
    best = &run;
  }
  return best;
}

}  // namespace

Clusters k_means(std::span<const double> values, std::size_t features, std::size_t clusters,
                 std::span<const double> draws, std::size_t runs, bool single) {
  require(features >= 1 && values.size() % features == 0, "points must hold whole rows");
  require(values.size() / features < (std::size_t{1} << 31U), "points must be fewer than 2^31");
  require(clusters >= 1 && clusters <= values.size() / features,
          "clusters must be from 1 to the number of points");
  require(runs >= 1 && draws.size() % runs == 0 && draws.size() / runs >= clusters,
          "draws must have a row per run, with at least a number per cluster");
  require(std::ranges::all_of(draws, [](double draw) { return draw >= 0 && draw < 1; }),
          "draws must be in [0, 1)");
  require_finite(values, "points");
  const Points points(values, features, single);
  // Squares that underflow or overflow would hide ties.
  if (!(points.slack > 1e-250 && points.total_slack < 1e250)) return {};

  const std::size_t row = draws.size() / runs;
  const std::size_t trials = clusters > 1 ? (row - 1) / (clusters - 1) : 1;
  if (clusters == 1) runs = 1;  // all would be the same
  const int threads = threads_for(runs, static_cast<double>(runs * clusters * values.size()));
  std::vector<std::optional<Runner>> runners(threads);
  std::vector<Run> results(runs);
  std::vector<std::int32_t> seeds(runs * clusters);
  const auto all_runs = [&](const auto& stage) {
    std::atomic<bool> tied = false;
    parallel_for(runs, threads, [&](std::size_t run, std::size_t thread) {
      auto& slot = runners[thread];
      if (!tied && !stage(slot ? *slot : slot.emplace(points, clusters, trials), run)) tied = true;
    });
    return !tied;
  };
  const auto seed = [&](Runner& runner, std::size_t run) {
    return runner.seed(&draws[run * row], &seeds[run * clusters]);
  };
  const auto refine = [&](Runner& runner, std::size_t run) {
    return runner.refine(&seeds[run * clusters], results[run]);
  };
  if (!all_runs(seed)) return {};
  Run* best = all_runs(refine) ? best_of(results, clusters, points.total_slack) : nullptr;
  if (best == nullptr) return {std::move(seeds), {}, {}};
  std::vector<double>& centres = best->centres;
  for (std::size_t i = 0; i < centres.size(); ++i) centres[i] += points.mean[i % features];
  return {std::move(seeds), std::move(centres), std::move(best->labels)};
}

}  // namespace facsfast
