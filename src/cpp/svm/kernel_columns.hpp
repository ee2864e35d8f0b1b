// Rows of the kernel matrix against a list of samples, in float32 as the solver uses them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "svm/kernel_block.hpp"

namespace facsfast {

class KernelColumns {
 public:
  static constexpr std::size_t most_rows = 4 * panel_tile_rows;

  // Uses up to `threads` threads of its own.
  KernelColumns(const KernelFunction& kernel, SampleMatrix samples, int threads);

  void assign(std::span<const std::int64_t> members);
  void swap(std::size_t a, std::size_t b);
  std::span<const std::int64_t> members() const { return members_; }

  // Whether several rows at once cost much less than each alone.
  bool favours_batches() const;

  // out[r][c] = K(sample rows[r], member c) for c in [begin, end), and for at most most_rows
  // rows. It may start as early as the unit of columns that holds `begin`.
  void fill(std::span<const std::int64_t> rows, std::size_t begin, std::size_t end,
            float* const* out);

  std::size_t values_filled() const { return values_filled_; }

 private:
  void look_up(std::size_t row, std::size_t begin, std::size_t end, float* out) const;

  template <class T>
  void compute(const Panels<T>& panels, const RowChoice& rows, std::size_t begin, std::size_t end,
               float* const* out);

  KernelFunction kernel_;
  SampleMatrix samples_;
  int threads_;
  bool single_;
  std::vector<std::int64_t> members_;
  Panels<float> floats_;
  Panels<double> doubles_;
  Scratch<double> sums_;
  std::size_t values_filled_ = 0;
};

}  // namespace facsfast
