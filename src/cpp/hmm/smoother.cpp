#include "hmm/smoother.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace facsfast::hmm {

Smoother::Smoother(const Hmm::Tables& model, const Sequences& sequences, const Wanted& wanted,
                   bool reversed)
    : model_(model),
      sequences_(sequences),
      wanted_(wanted),
      block_frames_(sequences.block_frames()),
      reversed_(reversed),
      emissions_(model, block_frames_, !wanted.counts.empty() && model.layout.mixtures > 1),
      lattice_(model, block_frames_, reversed),
      posteriors_(wanted.visit ? (block_frames_ + 1) * model.layout.stride : 0),
      turned_(reversed ? block_frames_ * model.parameters.features : 0) {}

double Smoother::smooth(const Batch& batch, std::span<double> per_sequence) {
  if (batch.frames <= block_frames_) return smooth_short(batch, per_sequence);
  double result = 0;
  for (const Arithmetic arithmetic : {Arithmetic::scaled, Arithmetic::wide}) {
    if (!forward(batch.first_frame, batch.frames, arithmetic)) continue;
    result = lattice_.log_likelihood(last_row(), removed_);
    if (!std::isnan(result)) break;
  }
  if (!per_sequence.empty()) per_sequence[batch.first] = result;
  if (wanted_.visit) backward(batch.group);
  return result;
}

double Smoother::smooth_short(const Batch& batch, std::span<double> per_sequence) {
  const double* observations = sequences_.checked(batch.first_frame, batch.frames);
  emissions_.compute(model_, observations, batch.frames);
  double total = 0;
  for (std::size_t i = batch.first; i < batch.end; ++i) {
    const std::size_t row = sequences_.start(i) - batch.first_frame, frames = sequences_.length(i);
    double result = 0;
    for (const Arithmetic arithmetic : {Arithmetic::scaled, Arithmetic::wide}) {
      lattice_.use(arithmetic);
      const double removed =
          lattice_.forward(0, nullptr, &emissions_.wide[row * lattice_.row_size()], frames);
      result = lattice_.log_likelihood(frames - 1, removed);
      if (!std::isnan(result)) break;
    }
    total += result;
    if (!per_sequence.empty()) per_sequence[i] = result;
    if (!wanted_.visit) continue;
    double* posteriors = &posteriors_[row * model_.layout.stride];
    lattice_.backward(frames, true, posteriors, moves(batch.group));
    count_start(batch.group, posteriors);
  }
  if (wanted_.visit) {
    wanted_.visit({batch.group, batch.first_frame, batch.frames, false, observations,
                   posteriors_.data(), emissions_});
  }
  return total;
}

bool Smoother::forward(std::size_t first_frame, std::size_t frames, Arithmetic arithmetic) {
  first_frame_ = first_frame;
  frames_ = frames;
  removed_ = 0;
  met_ = false;
  lattice_.use(arithmetic);
  const std::size_t row = lattice_.row_size(), packed = model_.layout.packed_stride;
  // Writing a value to fresh memory and reading it again takes about 3 ns.
  const bool keep =
      wanted_.visit && model_.components->nanoseconds_per_frame() > 3 * static_cast<double>(packed);
  kept_densities_.clear();
  kept_densities_.reserve(keep ? frames * packed : 0);
  checkpoints_.resize((wanted_.visit ? blocks() : 1) * row);
  for (std::size_t block = 0; block < blocks(); ++block) {
    const std::size_t count = this->frames(block);
    removed_ += forward_block(block);
    if (std::isnan(removed_)) return false;
    std::copy_n(lattice_.filtered(count - 1), row, &checkpoints_[wanted_.visit ? block * row : 0]);
    if (keep) {
      const double* densities = emissions_.packed.data();
      kept_densities_.insert(kept_densities_.end(), densities, densities + count * packed);
    }
  }
  return true;
}

// With the other half's last row for an emission, one more step gives alpha * beta at that frame.
double Smoother::meet(Smoother& rest) {
  const std::size_t row = last_row() + 1;
  const double step = lattice_.forward(frames_, lattice_.filtered(row - 1),
                                       rest.lattice_.widened(rest.last_row()).data(), 1, row);
  if (!lattice_.outweighs_losses(row, step)) return std::numeric_limits<double>::quiet_NaN();
  std::copy_n(lattice_.filtered(row), lattice_.row_size(), rest.lattice_.filtered(rest.last_row()));
  met_ = true;
  return lattice_.log_likelihood(row, removed_ + step + rest.removed_);
}

void Smoother::backward(std::size_t part) {
  for (std::size_t block = blocks(); block-- > 0;) {
    const bool ends = block + 1 == blocks();
    if (!ends) {
      lattice_.carry(block_frames_);
      forward_block(block);
    }
    const std::size_t rows = frames(block) + (ends && met_ ? 1 : 0);
    lattice_.backward(rows, ends, posteriors_.data(), moves(part));
    wanted_.visit({part, first_frame(block), frames(block), reversed_, observations_,
                   posteriors_.data(), emissions_});
  }
  if (!reversed_) count_start(part, posteriors_.data());
}

std::size_t Smoother::frames(std::size_t block) const {
  return std::min(block_frames_, frames_ - block * block_frames_);
}

std::size_t Smoother::first_frame(std::size_t block) const {
  const std::size_t before = block * block_frames_;
  return first_frame_ + (reversed_ ? frames_ - before - frames(block) : before);
}

double Smoother::forward_block(std::size_t block) {
  const std::size_t count = frames(block), time = block * block_frames_;
  const std::size_t features = model_.parameters.features, packed = model_.layout.packed_stride;
  observations_ = sequences_.checked(first_frame(block), count);
  if (reversed_) {
    copy_rows(observations_, features, count, true, features, turned_.data());
    observations_ = turned_.data();
  }
  if (time * packed < kept_densities_.size()) {
    std::copy_n(&kept_densities_[time * packed], count * packed, emissions_.packed.data());
  } else {
    emissions_.evaluate(model_, observations_, count);
  }
  emissions_.mix(model_, count);
  const double* previous =
      block > 0 ? &checkpoints_[wanted_.visit ? (block - 1) * lattice_.row_size() : 0] : nullptr;
  return lattice_.forward(time, previous, emissions_.wide.data(), count);
}

double* Smoother::moves(std::size_t part) const {
  return wanted_.counts.empty() ? nullptr : wanted_.counts[part].transitions.data();
}

void Smoother::count_start(std::size_t part, const double* posteriors) const {
  if (wanted_.counts.empty()) return;
  double* start = wanted_.counts[part].start.data();
  for (std::size_t i = 0; i < model_.layout.states; ++i) start[i] += posteriors[i];
}

void copy_rows(const double* rows, std::size_t stride, std::size_t count, bool reversed,
               std::size_t width, double* out) {
  const auto row = [&](std::size_t t) { return rows + (reversed ? count - 1 - t : t) * stride; };
  if (width >= 8) {
    for (std::size_t t = 0; t < count; ++t) std::copy_n(row(t), width, out + t * width);
    return;
  }
  // A call for each short row would cost more than the copy.
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t t = 0; t < count; ++t) out[t * width + i] = row(t)[i];
  }
}

}  // namespace facsfast::hmm
