// Checked observations, cut into sequences and shared among threads.
#pragma once

#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "hmm/tables.hpp"
#include "runtime/flush_subnormals.hpp"
#include "runtime/parallel.hpp"

namespace facsfast::hmm {

// Consecutive sequences that fit in one block together, or a single longer one.
struct Batch {
  std::size_t group;
  std::size_t first, end;  // sequences
  std::size_t first_frame, frames;
};

// Groups of consecutive sequences depend on the input alone, so sums taken group by group are the
// same for any number of threads.
class Sequences {
 public:
  Sequences(const Hmm::Tables& model, std::span<const double> observations,
            std::span<const std::size_t> lengths);

  std::size_t count() const { return starts_.size() - 1; }
  std::size_t frames() const { return starts_.back(); }
  std::size_t groups() const { return group_starts_.size() - 1; }

  // Frames to take at a time, so that a thread's scratch stays in cache.
  std::size_t block_frames() const { return block_frames_; }

  std::size_t start(std::size_t sequence) const { return starts_[sequence]; }
  std::size_t length(std::size_t sequence) const { return start(sequence + 1) - start(sequence); }

  // Frames' values, which are checked here, on their way into the cache.
  const double* checked(std::size_t first_frame, std::size_t frames) const;

  int threads(std::size_t tasks) const { return threads_for(tasks, nanoseconds_); }

  // The sum of body(scratch, batch). Each thread calls make_scratch() once.
  template <class MakeScratch, class Body>
  double sum(const MakeScratch& make_scratch, const Body& body) const {
    const int threads = this->threads(groups());
    std::vector<std::optional<decltype(make_scratch())>> scratches(threads);
    std::vector<double> sums(groups());
    parallel_for(groups(), threads, [&](std::size_t group, std::size_t thread) {
      const FlushSubnormals flushed;
      auto& slot = scratches[thread];
      auto& scratch = slot ? *slot : slot.emplace(make_scratch());
      double total = 0;
      for (std::size_t first = group_starts_[group]; first < group_starts_[group + 1];) {
        const Batch next = batch(group, first);
        total += body(scratch, next);
        first = next.end;
      }
      sums[group] = total;
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

 private:
  Batch batch(std::size_t group, std::size_t first) const;

  const double* observations_;
  std::size_t features_, block_frames_;
  double nanoseconds_;
  std::vector<std::size_t> starts_{0}, group_starts_{0};
};

}  // namespace facsfast::hmm
