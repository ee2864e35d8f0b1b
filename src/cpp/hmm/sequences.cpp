#include "hmm/sequences.hpp"

#include <algorithm>

#include "runtime/checks.hpp"

namespace facsfast::hmm {
namespace {

constexpr std::size_t block_bytes = std::size_t{512} * 1024;
constexpr std::size_t least_block_frames = 32;

// Each group has its own statistics in training, so there are not too many.
constexpr std::size_t most_groups = 64;
constexpr std::size_t least_group_frames = 256;

}  // namespace

Sequences::Sequences(const Hmm::Tables& model, std::span<const double> observations,
                     std::span<const std::size_t> lengths)
    : observations_(observations.data()), features_(model.parameters.features) {
  require(!observations.empty(), "observations must not be empty");
  require(observations.size() % features_ == 0, "observations must hold whole frames");
  const std::size_t total = observations.size() / features_;
  if (lengths.empty()) lengths = {&total, 1};

  constexpr const char* bad_lengths = "lengths must be positive and sum to the number of frames";
  const std::size_t group_frames = std::max(least_group_frames, total / most_groups);
  starts_.reserve(lengths.size() + 1);
  std::size_t longest = 0;
  for (const std::size_t length : lengths) {
    require(length >= 1 && length <= total - frames(), bad_lengths);
    starts_.push_back(frames() + length);
    longest = std::max(longest, length);
    if (frames() - starts_[group_starts_.back()] >= group_frames || frames() == total) {
      group_starts_.push_back(count());
    }
  }
  require(frames() == total, bad_lengths);

  const auto [states, mixtures, stride, packed_stride] = model.layout;
  const std::size_t frame_bytes = sizeof(double) * (packed_stride + (7 + mixtures) * stride);
  block_frames_ = std::min(longest, std::max(least_block_frames, block_bytes / frame_bytes));
  const auto terms = static_cast<double>(packed_stride * features_ + 4 * states * stride);
  nanoseconds_ = static_cast<double>(total) * (20 + 0.04 * terms);
}

}  // namespace facsfast::hmm
