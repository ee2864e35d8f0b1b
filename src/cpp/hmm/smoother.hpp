// One thread's forward and backward passes.
//
// Only one block of the lattice is held. Over a longer stretch, the forward pass keeps the last row
// of each block, and the backward pass recomputes the earlier blocks from those, in cache.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "hmm/lattice.hpp"
#include "hmm/sequences.hpp"

namespace facsfast::hmm {

// Expected counts, in plain rows.
struct ChainCounts {
  AlignedVector<double> start, transitions /* to x from */;
};

struct SmoothedBlock {
  std::size_t part, first_frame, frames;
  bool reversed;  // whether its rows run from the last frame to the first
  const double *observations, *posteriors;
  Emissions& emissions;  // which the visitor may overwrite
};

struct Wanted {
  std::function<void(const SmoothedBlock&)> visit{};  // empty for the forward pass alone
  std::span<ChainCounts> counts{};                    // for each part, in training
};

// Packs the first `width` values of `count` rows that lie `stride` apart.
void copy_rows(const double* rows, std::size_t stride, std::size_t count, bool reversed,
               std::size_t width, double* out);

class Smoother {
 public:
  Smoother(const Hmm::Tables& model, const Sequences& sequences, const Wanted& wanted,
           bool reversed = false);

  // Both passes over a batch. Returns its log-likelihood, and writes each sequence's if asked.
  double smooth(const Batch& batch, std::span<double> per_sequence);

  // The forward pass over a stretch of one sequence; false if the arithmetic gave up.
  bool forward(std::size_t first_frame, std::size_t frames, Arithmetic arithmetic);

  // After forward() over a sequence's first frames, and a reversed one over all the others: returns
  // the log-likelihood, or NaN if the arithmetic gave up, and readies both for backward().
  double meet(Smoother& rest);

  void backward(std::size_t part);

 private:
  std::size_t blocks() const { return (frames_ + block_frames_ - 1) / block_frames_; }
  std::size_t frames(std::size_t block) const;
  std::size_t first_frame(std::size_t block) const;
  std::size_t last_row() const { return frames(blocks() - 1) - 1; }
  double forward_block(std::size_t block);
  double smooth_short(const Batch& batch, std::span<double> per_sequence);
  double* moves(std::size_t part) const;
  void count_start(std::size_t part, const double* posteriors) const;

  const Hmm::Tables& model_;
  const Sequences& sequences_;
  const Wanted& wanted_;
  std::size_t block_frames_;
  bool reversed_;
  Emissions emissions_;
  Lattice lattice_;
  AlignedVector<double> posteriors_;

  // Of the stretch in hand.
  std::size_t first_frame_ = 0, frames_ = 0;
  double removed_ = 0;
  bool met_ = false;
  const double* observations_ = nullptr;  // of the block in hand
  std::vector<double> turned_;            // those, last first
  std::vector<double> kept_densities_;    // packed rows that would be slow to compute again
  AlignedVector<double> checkpoints_;
};

}  // namespace facsfast::hmm
