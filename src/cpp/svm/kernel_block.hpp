// Blocks of kernel values. A pair's value is the same bits in any block, and either way round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "facsfast/svm_kernel.hpp"
#include "kernels/svm_panels.hpp"
#include "kernels/svm_rows.hpp"
#include "svm/rounding.hpp"
#include "svm/scratch.hpp"

namespace facsfast {

// Features summed at a time, in float32 or float64, before a sum joins its float64 total.
template <class T>
constexpr std::size_t pass_features = 1024 / sizeof(T);

// Blocks start on multiples of this many columns, which every panel's width divides.
constexpr std::size_t column_unit = 64;

constexpr std::size_t whole_units(std::size_t columns) {
  return (columns + column_unit - 1) / column_unit * column_unit;
}

// The half of a table of kernels that is for T.
template <class T, class Table>
const auto& of_type(const Table& table) {
  if constexpr (std::is_same_v<T, float>) {
    return table.floats;
  } else {
    return table.doubles;
  }
}

// Throws std::overflow_error unless `finite`.
void require_no_overflow(bool finite);

bool sums_in_single(const KernelFunction& kernel, SampleMatrix rows, SampleMatrix columns);

// A rough cost of one kernel value in a block.
double nanoseconds_per_value(const KernelFunction& kernel, SampleMatrix samples);

// K(x, x) of one sample.
double own_kernel_value(const KernelFunction& kernel, SampleMatrix samples, std::size_t index);

// Some rows of a matrix: `count` from its start, or those that `indices` names.
struct RowChoice {
  SampleMatrix matrix;
  std::size_t count;
  const std::int64_t* indices = nullptr;

  std::size_t operator[](std::size_t i) const {
    return indices == nullptr ? i : static_cast<std::size_t>(indices[i]);
  }
};

// Samples as the columns of panels, in the type that their sums run in.
template <class T>
class Panels {
 public:
  void pack(const RowChoice& samples, std::size_t first_feature, std::size_t length);
  void swap_columns(std::size_t a, std::size_t b);
  PanelView<T> first(std::size_t columns) const {
    return {values_.data(), columns, kernels_->width, kernels_->width * length_};
  }

  // Adds one pass of packed features to sums[r * stride + c - begin] for columns [begin, end).
  // `feature` counts in the rows; the pass at 0 overwrites. With `lower`, row r needs only the
  // columns up to r.
  void add_pass(bool distances, const RowChoice& rows, std::size_t feature, std::size_t begin,
                std::size_t end, double* sums, std::size_t stride, bool lower = false) const;

 private:
  const PanelKernels<T>* kernels_ = &of_type<T>(active<SvmPanelKernels>());
  Scratch<T> values_;
  std::size_t first_feature_ = 0, length_ = 0;
};

// One thread's means of computing blocks between samples that it sees once.
class KernelBlock {
 public:
  // More threads share the work of rounded blocks.
  explicit KernelBlock(int threads = 1) : threads_(threads) {}

  // rows x columns, with rows whole_units(columns.count) apart; valid until the next call. With
  // `lower`, the columns are the first rows, and row r has only those up to r. `rounding` may be
  // null.
  const double* compute(const KernelFunction& kernel, Rounding* rounding, const RowChoice& rows,
                        const RowChoice& columns, bool lower = false);

 private:
  void share_rounded(Rounding& rounding, const RowChoice& rows, const RowChoice& columns,
                     bool lower);
  // Over the passes [begin, end).
  void sum_rounded(Rounding& rounding, const RowChoice& rows, const RowChoice& columns, bool lower,
                   std::size_t begin, std::size_t end);

  int threads_;
  std::vector<KernelBlock> helpers_;
  Scratch<float> rounded_;
  Panels<float> floats_;
  Panels<double> doubles_;
  Scratch<double> values_;
};

// count x count, rounded to float32.
void kernel_matrix(const KernelFunction& kernel, SampleMatrix samples, float* matrix);

}  // namespace facsfast
