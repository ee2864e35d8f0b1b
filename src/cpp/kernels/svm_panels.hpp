// Sums over the features for every pair of a row and a column, as a matrix product is computed:
// columns lie side by side in vector lanes, so no sum crosses lanes and any length is efficient.
#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace facsfast {

constexpr std::size_t panel_tile_rows = 6;

// Feature f of column c is at first[c / width * panel_step + f * feature_step + c % width].
// It is aligned, and can be read up to whole vectors of columns.
template <class T>
struct PanelView {
  const T* first;
  std::size_t columns, feature_step, panel_step;
};

template <class T>
struct PanelKernels {
  std::size_t width;  // columns of a panel

  // sums[r * stride + c] becomes, or with `add` grows by, the sum over `length` features, for
  // whole vectors of columns. A pair's terms are added in one order, wherever the pair lies.
  // `next` holds the rows of the coming call, to be fetched meanwhile; it may equal `rows`.
  struct Task {
    const T* const* rows;
    const T* const* next;
    std::size_t row_count;  // at most panel_tile_rows
    PanelView<T> panels;
    std::size_t length;
    double* sums;
    std::size_t stride;
    bool add;
  };
  void (*products)(const Task& task);
  void (*squared_distances)(const Task& task);

  // Makes `length` features of up to `width` rows the columns of one panel, whose feature_step is
  // `width`. The last row also fills the rest of its vector. Doubles are never packed as floats.
  void (*pack_floats)(const float* const* rows, std::size_t count, std::size_t length, T* panel);
  void (*pack_doubles)(const double* const* rows, std::size_t count, std::size_t length, T* panel);
};

// One pass of a sample as 16-bit integers. The bits of a float hold two of them, so that panels of
// floats can carry them. After the pairs come their step and the pass's squared length, in a given
// unit.
constexpr std::size_t rounded_features = 256, rounded_pairs = rounded_features / 2;
constexpr std::size_t rounded_size = rounded_pairs + 2;

struct SvmPanelKernels {
  PanelKernels<float> floats;
  PanelKernels<double> doubles;

  // Rounds up to rounded_features of values - centre - dither, and returns the step in `unit`s,
  // which is not finite if a value is not. `next` is fetched meanwhile. Both are null on a CPU that
  // gains nothing from them.
  float (*round)(const float* values, const float* next, const float* centre, const float* dither,
                 std::size_t length, float unit, float* rounded);
  // Each pass adds a whole number of square units. The length is rounded_pairs.
  void (*rounded_distances)(const PanelKernels<float>::Task& task);

  template <InstructionSet>
  static const SvmPanelKernels& on();
};

}  // namespace facsfast
