// The kernel rows that the solver used last, in a ring that overwrites its oldest.
//
// Shrinking reorders the samples and then asks for shorter rows. A stored row catches up with the
// reordering when it is next used, since most never are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "svm/kernel_columns.hpp"

namespace facsfast {

class RowCache {
 public:
  RowCache(KernelColumns& columns, std::size_t bytes) : columns_(columns), bytes_(bytes) {}

  // Starts empty, for the members that the columns now have.
  void reset();

  // Exchanges two samples, as rows and as columns; a < b.
  void swap(std::size_t a, std::size_t b);

  // At least `length` values of a sample's row, or null. Valid until rows are next stored.
  const float* find(std::size_t sample, std::size_t length);

  // Whether a row is stored, though reordering may have shortened it.
  bool holds(std::size_t sample) const { return entries_[sample].start + capacity_ >= head_; }

  // Computes up to most_rows() rows. Those of the previous call are kept.
  void store(std::span<const std::size_t> samples, std::size_t length);
  std::size_t most_rows() const { return most_rows_; }

 private:
  struct Entry {
    std::size_t start = 0;  // counted over all turns of the ring
    std::size_t length = 0, swaps_applied = 0;
  };

  KernelColumns& columns_;
  std::size_t bytes_, capacity_ = 0, head_ = 0, most_rows_ = 1;
  Scratch<float> ring_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> swaps_;
};

}  // namespace facsfast
