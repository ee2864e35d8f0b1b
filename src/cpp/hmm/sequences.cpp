#include "hmm/sequences.hpp"

#include <algorithm>

#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

constexpr std::size_t block_bytes = std::size_t{96} * 1024;
constexpr std::size_t least_block_frames = 64;

// Each group has its own statistics in training, so there are not too many.
constexpr std::size_t most_groups = 32;
constexpr std::size_t least_group_frames = 256;

}  // namespace

Sequences::Sequences(const Hmm::Tables& model, std::span<const double> observations,
                     std::span<const std::size_t> lengths)
    : observations_(observations.data()), features_(model.parameters.features) {
  require(!observations.empty(), "X (the observations) must not be empty");
  require(observations.size() % features_ == 0, "X (the observations) must hold whole frames");
  const std::size_t total = observations.size() / features_;
  if (lengths.empty()) lengths = {&total, 1};

  constexpr const char* bad_lengths = "lengths must be positive and sum to the number of frames";
  // Full covariances have larger statistics, which take more frames to pay for.
  const std::size_t least = least_group_frames * (model.parameters.factors.empty() ? 1 : 3);
  const std::size_t group_frames = std::max(least, total / most_groups);
  starts_.reserve(lengths.size() + 1);
  for (const std::size_t length : lengths) {
    require(length >= 1 && length <= total - frames(), bad_lengths);
    starts_.push_back(frames() + length);
    if (frames() - starts_[group_starts_.back()] >= group_frames || frames() == total) {
      group_starts_.push_back(count());
    }
  }
  require(frames() == total, bad_lengths);

  const auto [states, mixtures, stride, packed_stride] = model.layout;
  const std::size_t frame_bytes = sizeof(double) * (2 * packed_stride + 7 * stride);
  constexpr std::size_t step = least_block_frames;
  block_frames_ = std::min(total, std::max(step, block_bytes / frame_bytes / step * step));
  const double chain = 10 + 0.03 * static_cast<double>(states * stride);
  nanoseconds_ = static_cast<double>(total) * (chain + model.components->nanoseconds_per_frame());
}

const double* Sequences::checked(std::size_t first_frame, std::size_t frames) const {
  const double* values = observations_ + first_frame * features_;
  require_values({values, frames * features_}, "X (the observations)");
  return values;
}

Batch Sequences::batch(std::size_t group, std::size_t first) const {
  std::size_t end = first + 1;
  while (end < group_starts_[group + 1] && start(end + 1) - start(first) <= block_frames_) ++end;
  return {group, first, end, start(first), start(end) - start(first)};
}

}  // namespace facsfast::hmm
