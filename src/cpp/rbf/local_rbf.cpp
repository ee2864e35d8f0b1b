#include "rbf/local_rbf.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>
#include <optional>
#include <vector>

#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

// Two sums of scrambled rows, which do not depend on the rows' order. Two different sets share
// them with a chance of about 2^-128.
struct Fingerprint {
  std::uint64_t first = 0, second = 0;
  bool operator==(const Fingerprint&) const = default;
};

// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

std::vector<Fingerprint> fingerprints(std::span<const std::int64_t> neighbours, std::size_t each,
                                      std::size_t centres) {
  constexpr std::size_t chunk = 1024;
  std::vector<Fingerprint> prints(neighbours.size() / each);
  const std::size_t tasks = (prints.size() + chunk - 1) / chunk;
  const int threads = threads_for(tasks, static_cast<double>(neighbours.size()));
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t) {
    for (std::size_t i = task * chunk; i < std::min(prints.size(), (task + 1) * chunk); ++i) {
      Fingerprint print;
      for (const std::int64_t neighbour : neighbours.subspan(i * each, each)) {
        const auto row = static_cast<std::uint64_t>(neighbour);
        require(row < centres, "x must not be so far from the centres that distances overflow");
        const std::uint64_t once = scramble((row + 1) * 0x9e3779b97f4a7c15);
        print.first += once;
        print.second += scramble(once);
      }
      prints[i] = print;
    }
  });
  return prints;
}

// Queries by neighbourhood, in the order in which those first occur.
struct Groups {
  std::vector<std::size_t> starts, queries;

  explicit Groups(const std::vector<Fingerprint>& prints) : queries(prints.size()) {
    constexpr std::size_t vacant = SIZE_MAX;
    std::vector<std::size_t> slots(std::bit_ceil(2 * prints.size()), vacant), group(prints.size());
    for (std::size_t i = 0; i < prints.size(); ++i) {
      std::size_t slot = prints[i].first & (slots.size() - 1);
      while (slots[slot] != vacant && prints[slots[slot]] != prints[i]) {
        slot = (slot + 1) & (slots.size() - 1);
      }
      if (slots[slot] == vacant) {
        slots[slot] = i;
        group[i] = starts.size();
        starts.push_back(0);
      }
      group[i] = group[slots[slot]];
      ++starts[group[i]];
    }
    starts.push_back(0);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t i = prints.size(); i-- > 0;) queries[--starts[group[i]]] = i;
  }

  std::size_t size() const { return starts.size() - 1; }
  std::span<const std::size_t> operator[](std::size_t index) const {
    return std::span(queries).subspan(starts[index], starts[index + 1] - starts[index]);
  }
};

void gather(std::span<const double> rows, std::size_t width, std::span<const std::size_t> chosen,
            std::vector<double>& out) {
  out.resize(chosen.size() * width);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    for (std::size_t j = 0; j < width; ++j) out[i * width + j] = rows[chosen[i] * width + j];
  }
}

// One thread's memory and findings.
class alignas(widest_vector_bytes) Worker {
 public:
  Worker(const RbfFamily& family, const RbfData& data)
      : data_(data),
        dimensions_(family.dimensions),
        outputs_(data.values.size() / data.smoothing.size()),
        fitter_(family) {}

  void fit(std::span<const std::int64_t> neighbours) {
    // Sorted, so that a fit does not depend on which query came first.
    rows_.assign(neighbours.begin(), neighbours.end());
    std::ranges::sort(rows_);
    gather(data_.centres, dimensions_, rows_, points_);
    gather(data_.values, outputs_, rows_, values_);
    gather(data_.smoothing, 1, rows_, smoothing_);
    coefficients_.resize((rows_.size() + fitter_.terms().monomials()) * outputs_);
    fitter_.fit({points_, values_, smoothing_}, coefficients_, rows_);
    quality.include(fitter_.quality());
  }

  void evaluate(std::span<const double> queries, std::span<const std::size_t> chosen,
                std::span<double> out) {
    gather(queries, dimensions_, chosen, points_);
    values_.resize(chosen.size() * outputs_);
    require_sound(fitter_.terms().sum(coefficients_, points_, values_), points_, "x");
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      for (std::size_t j = 0; j < outputs_; ++j) {
        out[chosen[i] * outputs_ + j] = values_[i * outputs_ + j];
      }
    }
  }

  RbfQuality quality;
  std::size_t failed_group = SIZE_MAX;
  std::optional<SingularSystem> failure;

 private:
  RbfData data_;
  std::size_t dimensions_, outputs_;
  RbfFitter fitter_;
  std::vector<std::size_t> rows_;
  std::vector<double> points_, values_, smoothing_, coefficients_;
};

}  // namespace

RbfQuality interpolate_locally(const RbfFamily& family, const RbfData& data,
                               std::span<const double> queries,
                               std::span<const std::int64_t> neighbours, std::span<double> out) {
  if (queries.empty()) return {};
  const std::size_t each = neighbours.size() / (queries.size() / family.dimensions);
  const Groups groups(fingerprints(neighbours, each, data.smoothing.size()));
  const auto cells = static_cast<double>(each * each);
  const double fit_nanoseconds = 1000 + cells * (1 + 0.004 * static_cast<double>(each));
  const std::size_t chunk = 1 + std::min<std::size_t>(15, groups.size() / 256);
  const std::size_t tasks = (groups.size() + chunk - 1) / chunk;
  const int threads = threads_for(tasks, fit_nanoseconds * static_cast<double>(groups.size()) +
                                             0.5 * static_cast<double>(neighbours.size()));
  std::deque<Worker> workers;
  for (int thread = 0; thread < threads; ++thread) workers.emplace_back(family, data);
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t thread) {
    Worker& worker = workers[thread];
    const std::size_t end = std::min(groups.size(), (task + 1) * chunk);
    for (std::size_t group = task * chunk; group < std::min(end, worker.failed_group); ++group) {
      try {
        worker.fit(neighbours.subspan(groups[group][0] * each, each));
        worker.evaluate(queries, groups[group], out);
      } catch (const SingularSystem& error) {
        worker.failed_group = group;
        worker.failure = error;
      }
    }
  });
  const auto& failure = std::ranges::min_element(workers, {}, &Worker::failed_group)->failure;
  if (failure) throw SingularSystem(*failure);
  RbfQuality quality;
  for (const Worker& worker : workers) quality.include(worker.quality);
  return quality;
}

}  // namespace facsfast
