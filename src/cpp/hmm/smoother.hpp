// One thread's forward and backward passes.
//
// Only one block of the lattice is held. Over a longer stretch, the forward pass keeps the last row
// of each block, and the backward pass recomputes the earlier blocks from those, in cache. Where it
// pays, the forward pass also keeps every filtered row or every density.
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
  bool reversed;               // whether its rows run from the last frame to the first
  const double* observations;  // set for training
  const double* posteriors;
  Emissions& emissions;  // set for training with mixtures; the visitor may overwrite them
  bool underflows;       // in training, whether Emissions::underflow() has been true on this thread
};

struct Wanted {
  std::function<void(const SmoothedBlock&)> visit{};  // empty for the forward pass alone
  std::span<ChainCounts> counts{};                    // for each part, in training
  std::span<double> room{};  // if given, frames x states that are free until their visit

  // How many values to set aside for the filtered rows of so many frames; 0 if none.
  std::size_t room_worth_making(const Hmm::Tables& model, std::size_t frames) const;
};

// Copies the first `width` values of `count` rows, from one spacing to another.
void copy_rows(const double* rows, std::size_t stride, std::size_t count, bool reversed,
               std::size_t width, double* out, std::size_t out_stride);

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
  const double* checkpoint_before(std::size_t block) const;
  double* kept_rows(std::size_t block) const;
  void choose_what_to_keep();
  void observe(std::size_t block);
  void evaluate(std::size_t frames);
  double forward_block(std::size_t block);
  void restore_block(std::size_t block);
  double smooth_short(const Batch& batch, std::span<double> per_sequence);
  double* moves(std::size_t part) const;
  void count_start(std::size_t part, const double* posteriors) const;

  const Hmm::Tables& model_;
  const Sequences& sequences_;
  const Wanted& wanted_;
  std::size_t block_frames_;
  bool reversed_;
  bool underflows_ = false;
  Emissions emissions_;
  Lattice lattice_;
  AlignedVector<double> posteriors_;

  // Of the stretch in hand.
  std::size_t first_frame_ = 0, frames_ = 0;
  Arithmetic arithmetic_ = Arithmetic::scaled;
  double removed_ = 0;
  bool met_ = false, keeps_densities_ = false;
  const double* observations_ = nullptr;  // of the block in hand
  std::vector<double> turned_;            // those, last first
  std::vector<double> kept_densities_;    // packed rows that would be slow to compute again
  double* kept_rows_ = nullptr;           // frames x states filtered values, if they are kept
  std::vector<double> own_room_;          // for those, if the caller has none
  AlignedVector<double> checkpoints_;
};

}  // namespace facsfast::hmm
