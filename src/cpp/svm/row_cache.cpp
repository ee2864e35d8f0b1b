#include "svm/row_cache.hpp"

#include <algorithm>
#include <array>

namespace facsfast {

void RowCache::reset() {
  const std::size_t count = columns_.members().size(), row = padded<float>(count);
  // Two batches, and the gap left where a row does not fit the ring's end, must never overlap.
  const std::size_t rows =
      std::max<std::size_t>(4, std::min(bytes_ / sizeof(float) / row, 2 * count));
  most_rows_ = std::min(KernelColumns::most_rows, (rows - 2) / 2);
  capacity_ = rows * row;
  head_ = 2 * capacity_;  // which makes an entry that starts at 0 an overwritten one
  ring_.reserve(capacity_);
  entries_.assign(count, {});
  swaps_.clear();
}

void RowCache::swap(std::size_t a, std::size_t b) {
  columns_.swap(a, b);
  std::swap(entries_[a], entries_[b]);
  swaps_.emplace_back(a, b);
  if (swaps_.size() > 16 * entries_.size()) reset();  // catching up would cost more than computing
}

const float* RowCache::find(std::size_t sample, std::size_t length) {
  Entry& entry = entries_[sample];
  if (!holds(sample) || entry.length < length) return nullptr;
  float* row = ring_.data() + entry.start % capacity_;
  for (const auto& [a, b] : std::span(swaps_).subspan(entry.swaps_applied)) {
    if (b < entry.length) {
      std::swap(row[a], row[b]);
    } else {
      entry.length = std::min<std::size_t>(entry.length, a);
    }
  }
  entry.swaps_applied = swaps_.size();
  return entry.length < length ? nullptr : row;
}

void RowCache::store(std::span<const std::size_t> samples, std::size_t length) {
  std::array<std::int64_t, KernelColumns::most_rows> members{};
  std::array<float*, KernelColumns::most_rows> rows{};
  const std::size_t size = padded<float>(length);
  for (std::size_t r = 0; r < samples.size(); ++r) {
    const std::size_t room = capacity_ - head_ % capacity_;
    if (room < size) head_ += room;
    members[r] = columns_.members()[samples[r]];
    rows[r] = ring_.data() + head_ % capacity_;
    std::fill(rows[r] + length, rows[r] + size, 0.0F);
    entries_[samples[r]] = {head_, length, swaps_.size()};
    head_ += size;
  }
  columns_.fill({members.data(), samples.size()}, 0, length, rows.data());
}

}  // namespace facsfast
