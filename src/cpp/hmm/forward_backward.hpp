// One thread's forward and backward passes over a sequence.
//
// Only one block of the lattice is held. The forward pass keeps the last row of each block, and
// the backward pass recomputes the earlier blocks from those, so long sequences stay in cache.
#pragma once

#include <algorithm>
#include <cstddef>

#include "hmm/sequences.hpp"
#include "hmm/tables.hpp"

namespace facsfast::hmm {

// The natural logarithm of a filtered row's total, given the exponent that forward() took out.
double log_likelihood(HmmLatticeKernels::Total total, double removed);

class ForwardBackward {
 public:
  ForwardBackward(const Hmm::Tables& model, std::size_t block_frames, bool keep_shares = false);

  // Returns the log-likelihood.
  double forward(const Sequence& sequence);

  // After forward(), calls visit(first frame, frames, plain rows of posteriors, emissions) for each
  // block from the last to the first. Adds expected transitions (to x from) to `counts` unless
  // null.
  template <class Visit>
  void backward(const Sequence& sequence, double* counts, const Visit& visit) {
    for (std::size_t block = blocks(sequence); block-- > 0;) {
      backward_block(sequence, block, counts);
      visit(block * block_frames_, frames(sequence, block), posteriors_.data(), emissions_);
    }
  }

 private:
  std::size_t blocks(const Sequence& sequence) const {
    return (sequence.frames + block_frames_ - 1) / block_frames_;
  }
  std::size_t frames(const Sequence& sequence, std::size_t block) const {
    return std::min(block_frames_, sequence.frames - block * block_frames_);
  }
  double forward_block(const Sequence& sequence, std::size_t block);
  void backward_block(const Sequence& sequence, std::size_t block, double* counts);

  const Hmm::Tables& model_;
  std::size_t block_frames_, row_;  // row_: doubles in a wide row
  Emissions emissions_;
  AlignedVector<double> predicted_, filtered_, posteriors_, checkpoints_;
};

}  // namespace facsfast::hmm
