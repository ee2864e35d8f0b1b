// Checked observations, cut into sequences and shared among threads.
#pragma once

#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "hmm/tables.hpp"
#include "runtime/parallel.hpp"

namespace facsfast::hmm {

struct Sequence {
  std::size_t index, group;
  std::size_t first_frame, frames;
  const double* observations;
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

  // The sum of body(scratch, sequence). Each thread calls make_scratch() once. A sequence's
  // values are checked here, on their way into the cache.
  template <class MakeScratch, class Body>
  double sum(const MakeScratch& make_scratch, const Body& body) const {
    const int threads = threads_for(groups(), nanoseconds_);
    std::vector<std::optional<decltype(make_scratch())>> scratches(threads);
    std::vector<double> sums(groups());
    parallel_for(groups(), threads, [&](std::size_t group, std::size_t thread) {
      auto& slot = scratches[thread];
      auto& scratch = slot ? *slot : slot.emplace(make_scratch());
      double total = 0;
      for (std::size_t i = group_starts_[group]; i < group_starts_[group + 1]; ++i) {
        const Sequence sequence{i, group, starts_[i], starts_[i + 1] - starts_[i],
                                observations_ + starts_[i] * features_};
        require_values({sequence.observations, sequence.frames * features_}, "observations");
        total += body(scratch, sequence);
      }
      sums[group] = total;
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

 private:
  const double* observations_;
  std::size_t features_, block_frames_;
  double nanoseconds_;
  std::vector<std::size_t> starts_{0}, group_starts_{0};
};

}  // namespace facsfast::hmm
