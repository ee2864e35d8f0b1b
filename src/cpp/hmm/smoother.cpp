#include "hmm/smoother.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace facsfast::hmm {
namespace {

// Calls body(width), with a constant if it is small, for which a copy needs no call.
template <std::size_t Width = 1, class Body>
void with_known_width(std::size_t width, const Body& body) {
  if constexpr (Width > 8) {
    body(width);
  } else if (width == Width) {
    body(std::integral_constant<std::size_t, Width>{});
  } else {
    with_known_width<Width + 1>(width, body);
  }
}

}  // namespace

std::size_t Wanted::room_worth_making(const Hmm::Tables& model, std::size_t frames) const {
  // Larger blocks come fresh from the system each time, and their page faults would undo the gain.
  constexpr std::size_t most = (std::size_t{16} << 20U) / sizeof(double);
  const std::size_t size = frames * model.layout.states;
  // Training with mixtures needs the emissions again in any case.
  return room.empty() && !counts.empty() && model.layout.mixtures == 1 && size <= most ? size : 0;
}

Smoother::Smoother(const Hmm::Tables& model, const Sequences& sequences, const Wanted& wanted,
                   bool reversed)
    : model_(model),
      sequences_(sequences),
      wanted_(wanted),
      block_frames_(sequences.block_frames()),
      reversed_(reversed),
      emissions_(model, block_frames_),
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
  observations_ = sequences_.checked(batch.first_frame, batch.frames);
  evaluate(batch.frames);
  emissions_.mix_scaled(model_, batch.frames);
  lattice_.use(arithmetic_ = Arithmetic::scaled);
  double total = 0;
  for (std::size_t i = batch.first; i < batch.end; ++i) {
    const std::size_t row = sequences_.start(i) - batch.first_frame, frames = sequences_.length(i);
    const auto score = [&] {
      const double* emissions = &emissions_.rows[row * lattice_.row_size()];
      const double removed =
          arithmetic_ == Arithmetic::scaled ? emissions_.removed(frames, row) : 0;
      return lattice_.log_likelihood(frames - 1,
                                     removed + lattice_.forward(0, nullptr, emissions, frames));
    };
    double result = score();
    if (std::isnan(result)) {  // the rest of the batch is likely to need wide arithmetic too
      emissions_.mix_wide(model_, batch.frames - row, row);
      lattice_.use(arithmetic_ = Arithmetic::wide);
      result = score();
    }
    total += result;
    if (!per_sequence.empty()) per_sequence[i] = result;
    if (!wanted_.visit) continue;
    double* posteriors = &posteriors_[row * model_.layout.stride];
    lattice_.backward(frames, true, posteriors, moves(batch.group));
    count_start(batch.group, posteriors);
  }
  if (wanted_.visit) {
    wanted_.visit({batch.group, batch.first_frame, batch.frames, false, observations_,
                   posteriors_.data(), emissions_, underflows_});
  }
  return total;
}

bool Smoother::forward(std::size_t first_frame, std::size_t frames, Arithmetic arithmetic) {
  first_frame_ = first_frame;
  frames_ = frames;
  removed_ = 0;
  met_ = false;
  lattice_.use(arithmetic_ = arithmetic);
  choose_what_to_keep();
  const std::size_t row = lattice_.row_size(), packed = model_.layout.packed_stride;
  const std::size_t states = model_.layout.states;
  checkpoints_.resize((wanted_.visit ? blocks() : 1) * row);
  for (std::size_t block = 0; block < blocks(); ++block) {
    const std::size_t count = this->frames(block);
    removed_ += forward_block(block);
    if (std::isnan(removed_)) return false;
    std::copy_n(lattice_.filtered(count - 1), row, &checkpoints_[wanted_.visit ? block * row : 0]);
    if (kept_rows_ != nullptr) {
      copy_rows(lattice_.filtered(0), row, count, false, states, kept_rows(block), states);
    } else if (keeps_densities_) {
      const double* densities = emissions_.packed.data();
      kept_densities_.insert(kept_densities_.end(), densities, densities + count * packed);
    }
  }
  return true;
}

void Smoother::choose_what_to_keep() {
  const std::size_t packed = model_.layout.packed_stride;
  kept_rows_ = nullptr;
  if (arithmetic_ == Arithmetic::scaled && !wanted_.room.empty()) {
    kept_rows_ = &wanted_.room[first_frame_ * model_.layout.states];
  } else if (arithmetic_ == Arithmetic::scaled) {
    own_room_.resize(wanted_.room_worth_making(model_, frames_));
    if (!own_room_.empty()) kept_rows_ = own_room_.data();
  }
  // Writing a value to fresh memory and reading it again takes about 3 ns.
  keeps_densities_ = wanted_.visit && kept_rows_ == nullptr &&
                     model_.components->nanoseconds_per_frame() > 3 * static_cast<double>(packed);
  kept_densities_.clear();
  kept_densities_.reserve(keeps_densities_ ? frames_ * packed : 0);
}

// With the other half's last row for an emission, one more step gives alpha * beta at that frame.
double Smoother::meet(Smoother& rest) {
  const std::size_t row = last_row() + 1;
  const double step = lattice_.forward(frames_, lattice_.filtered(row - 1),
                                       rest.lattice_.filtered(rest.last_row()), 1, row);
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
      restore_block(block);
    }
    const std::size_t rows = frames(block) + (ends && met_ ? 1 : 0);
    lattice_.backward(rows, ends, posteriors_.data(), moves(part));
    wanted_.visit({part, first_frame(block), frames(block), reversed_, observations_,
                   posteriors_.data(), emissions_, underflows_});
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

const double* Smoother::checkpoint_before(std::size_t block) const {
  if (block == 0) return nullptr;
  return &checkpoints_[wanted_.visit ? (block - 1) * lattice_.row_size() : 0];
}

double* Smoother::kept_rows(std::size_t block) const {
  return kept_rows_ + (first_frame(block) - first_frame_) * model_.layout.states;
}

void Smoother::observe(std::size_t block) {
  observations_ = sequences_.checked(first_frame(block), frames(block));
  if (!reversed_) return;
  const std::size_t features = model_.parameters.features;
  copy_rows(observations_, features, frames(block), true, features, turned_.data(), features);
  observations_ = turned_.data();
}

void Smoother::evaluate(std::size_t frames) {
  emissions_.evaluate(model_, observations_, frames);
  if (!wanted_.counts.empty() && emissions_.underflow(model_, frames)) underflows_ = true;
}

double Smoother::forward_block(std::size_t block) {
  const std::size_t count = frames(block), time = block * block_frames_;
  const std::size_t packed = model_.layout.packed_stride;
  observe(block);
  if (time * packed < kept_densities_.size()) {
    std::copy_n(&kept_densities_[time * packed], count * packed, emissions_.packed.data());
  } else {
    evaluate(count);
  }
  double removed = 0;
  if (arithmetic_ == Arithmetic::wide) {
    emissions_.mix_wide(model_, count);
  } else {
    emissions_.mix_scaled(model_, count);
    removed = emissions_.removed(count);
  }
  return removed + lattice_.forward(time, checkpoint_before(block), emissions_.rows.data(), count);
}

void Smoother::restore_block(std::size_t block) {
  if (kept_rows_ == nullptr) {
    forward_block(block);
    return;
  }
  if (!wanted_.counts.empty()) observe(block);
  const std::size_t states = model_.layout.states;
  copy_rows(kept_rows(block), states, frames(block), false, states, lattice_.filtered(0),
            lattice_.row_size());
  lattice_.predict(checkpoint_before(block), frames(block));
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
               std::size_t width, double* out, std::size_t out_stride) {
  with_known_width(width, [=](auto known) {
    for (std::size_t t = 0; t < count; ++t) {
      const double* row = rows + (reversed ? count - 1 - t : t) * stride;
      std::memcpy(out + t * out_stride, row, known * sizeof(double));
    }
  });
}

}  // namespace facsfast::hmm
