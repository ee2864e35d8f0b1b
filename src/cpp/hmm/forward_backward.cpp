#include "hmm/forward_backward.hpp"

#include <cmath>
#include <numbers>

#include "runtime/checks.hpp"

namespace facsfast {
namespace hmm {

double log_likelihood(HmmLatticeKernels::Total total, double removed) {
  return std::log(total.sum) + (total.exponent + removed) * std::numbers::ln2;
}

ForwardBackward::ForwardBackward(const Hmm::Tables& model, std::size_t block_frames,
                                 bool keep_shares)
    : model_(model),
      block_frames_(block_frames),
      row_(2 * model.layout.stride),
      emissions_(model, block_frames, keep_shares),
      predicted_((block_frames + 1) * row_),
      filtered_(block_frames * row_),
      posteriors_(block_frames * model.layout.stride) {}

double ForwardBackward::forward(const Sequence& sequence) {
  const std::size_t last = blocks(sequence) - 1;
  checkpoints_.resize(last * row_);
  double removed = 0;
  for (std::size_t block = 0; block < last; ++block) {
    removed += forward_block(sequence, block);
    std::copy_n(&filtered_[(block_frames_ - 1) * row_], row_, &checkpoints_[block * row_]);
  }
  removed += forward_block(sequence, last);
  const double* end = &filtered_[(frames(sequence, last) - 1) * row_];
  return log_likelihood(
      active<HmmLatticeKernels>().probabilities(model_.chain(model_.wide), end, posteriors_.data()),
      removed);
}

double ForwardBackward::forward_block(const Sequence& sequence, std::size_t block) {
  const std::size_t count = frames(sequence, block);
  const std::size_t offset = block * block_frames_ * model_.parameters.features;
  emissions_.compute(model_, sequence.observations + offset, count);
  return active<HmmLatticeKernels>().forward(
      model_.chain(model_.wide), block > 0 ? &checkpoints_[(block - 1) * row_] : nullptr,
      emissions_.wide.data(), count, predicted_.data(), filtered_.data());
}

void ForwardBackward::backward_block(const Sequence& sequence, std::size_t block, double* counts) {
  const bool ends = block + 1 == blocks(sequence);
  if (!ends) {
    // The later block's first row follows this block's last.
    std::copy_n(predicted_.data(), row_, &predicted_[block_frames_ * row_]);
    forward_block(sequence, block);
  }
  active<HmmLatticeKernels>().backward(model_.chain(model_.wide_reversed), filtered_.data(),
                                       frames(sequence, block), ends, predicted_.data(),
                                       posteriors_.data(), counts);
}

}  // namespace hmm

double Hmm::score(std::span<const double> observations, std::span<const std::size_t> lengths,
                  std::span<double> per_sequence) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  if (!per_sequence.empty()) require_size(per_sequence.size(), sequences.count(), "per_sequence");
  return sequences.sum([&] { return hmm::ForwardBackward(*tables_, sequences.block_frames()); },
                       [&](hmm::ForwardBackward& passes, const hmm::Sequence& sequence) {
                         const double result = passes.forward(sequence);
                         if (!per_sequence.empty()) per_sequence[sequence.index] = result;
                         return result;
                       });
}

double Hmm::posteriors(std::span<const double> observations, std::span<const std::size_t> lengths,
                       std::span<double> probabilities) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  const std::size_t states = tables_->layout.states, stride = tables_->layout.stride;
  require_size(probabilities.size(), sequences.frames() * states, "probabilities");
  const auto smooth = [&](hmm::ForwardBackward& passes, const hmm::Sequence& sequence) {
    const double result = passes.forward(sequence);
    passes.backward(sequence, nullptr,
                    [&](std::size_t first, std::size_t frames, const double* rows, const auto&) {
                      double* out = &probabilities[(sequence.first_frame + first) * states];
                      for (std::size_t t = 0; t < frames; ++t) {
                        std::copy_n(rows + t * stride, states, out + t * states);
                      }
                    });
    return result;
  };
  return sequences.sum([&] { return hmm::ForwardBackward(*tables_, sequences.block_frames()); },
                       smooth);
}

}  // namespace facsfast
