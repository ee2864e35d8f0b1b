#include "kernels/svm_panels.hpp"

#include <type_traits>

#include "kernels/simd.hpp"
#include "kernels/svm_rounded.hpp"
#include "kernels/svm_terms.hpp"
#include "kernels/transpose.hpp"

namespace facsfast {
namespace {

using simd::Batch;
using simd::Doubles;
using simd::Floats;

constexpr std::size_t tile_vectors = simd::many_registers ? 4 : 2;

template <class T>
constexpr std::size_t panel_width = tile_vectors * Batch<T>::size;

template <class T>
using Task = typename PanelKernels<T>::Task;

template <class T>
[[gnu::always_inline]] inline void put(Batch<T> sum, double* sums, bool add) {
  alignas(Batch<T>) T lanes[Batch<T>::size];
  sum.store_aligned(lanes);
#pragma GCC unroll 2
  for (std::size_t i = 0; i < Batch<T>::size; i += Doubles::size) {
    const Doubles wide = simd::load_doubles(lanes + i);
    (add ? wide + Doubles::load_aligned(sums + i) : wide).store_aligned(sums + i);
  }
}

template <class Term, class T, std::size_t Rows, std::size_t Vectors>
[[gnu::noinline, gnu::flatten]] void sum_tile(const Task<T>& task, std::size_t first_row,
                                              const T* panel, double* sums) {
  constexpr std::size_t lanes = Batch<T>::size, line = 64 / sizeof(T);
  const std::size_t length = task.length, step = task.panels.feature_step;
  Batch<T> tile[Rows * Vectors];
  const T* rows[Rows];
#pragma GCC unroll 24
  for (auto& sum : tile) sum = Batch<T>(T{0});
#pragma GCC unroll 6
  for (std::size_t r = 0; r < Rows; ++r) rows[r] = task.rows[first_row + r];
  for (std::size_t start = 0; start < length; start += line) {
    if constexpr (Rows == panel_tile_rows) {
#pragma GCC unroll 6
      for (std::size_t r = 0; r < Rows; ++r) __builtin_prefetch(task.next[r] + start);
    }
    const std::size_t end = start + line < length ? start + line : length;
#pragma GCC unroll 1
    for (std::size_t f = start; f < end; ++f) {
      Batch<T> columns[Vectors];
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) {
        columns[v] = Batch<T>::load_aligned(panel + f * step + v * lanes);
      }
#pragma GCC unroll 6
      for (std::size_t r = 0; r < Rows; ++r) {
        const Batch<T> value(rows[r][f]);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < Vectors; ++v) {
          tile[r * Vectors + v] = Term::add(columns[v], value, tile[r * Vectors + v]);
        }
      }
    }
  }
  const std::size_t stride = task.stride;
  const bool add = task.add;
#pragma GCC unroll 24
  for (std::size_t i = 0; i < Rows * Vectors; ++i) {
    if constexpr (requires { &Term::finish; }) {
      const T* ends = panel + length * step + i % Vectors * lanes;
      tile[i] = Term::finish(tile[i], rows[i / Vectors] + length, ends, step);
    }
    put(tile[i], sums + (first_row + i / Vectors) * stride + i % Vectors * lanes, add);
  }
}

// One panel, or the `columns` that are left of the last.
template <class Term, class T, std::size_t Vectors = tile_vectors>
void sum_panel(const Task<T>& task, const T* panel, std::size_t columns, double* sums) {
  if constexpr (Vectors > 1) {
    if (columns <= (Vectors - 1) * Batch<T>::size) {
      return sum_panel<Term, T, Vectors - 1>(task, panel, columns, sums);
    }
  }
  if (task.row_count == panel_tile_rows) {
    return sum_tile<Term, T, panel_tile_rows, Vectors>(task, 0, panel, sums);
  }
  std::size_t row = 0;
  for (; row + 2 <= task.row_count; row += 2) sum_tile<Term, T, 2, Vectors>(task, row, panel, sums);
  if (row < task.row_count) sum_tile<Term, T, 1, Vectors>(task, row, panel, sums);
}

template <class Term, class T>
void sum_panels(const Task<T>& task) {
  const T* panel = task.panels.first;
  for (std::size_t column = 0; column < task.panels.columns; column += panel_width<T>) {
    if (column > 0) panel += task.panels.panel_step;
    sum_panel<Term, T>(task, panel, task.panels.columns - column, task.sums + column);
  }
}

#ifdef __SSE2__
void sum_rounded_panels(const Task<float>& task) {
#ifdef __AVX512F__
  if (__builtin_cpu_supports("avx512vnni"))
    return sum_panels<simd::FusedRoundedDistance, float>(task);
#endif
  sum_panels<simd::RoundedDistance, float>(task);
}
#endif

// Whole squares of one vector of rows; returns the features done.
template <class Source, class T>
[[gnu::flatten]] std::size_t pack_squares(const Source* const* rows, std::size_t length,
                                          T* columns) {
  constexpr std::size_t lanes = Batch<T>::size;
  std::size_t f = 0;
  const auto read = [&](std::size_t i) {
    if constexpr (std::is_same_v<T, float>) {
      return Floats::load_unaligned(rows[i] + f);
    } else {
      return simd::load_doubles(rows[i] + f);
    }
  };
  const auto write = [&](std::size_t i, Batch<T> column) {
    column.store_aligned(columns + (f + i) * panel_width<T>);
  };
  for (; f + lanes <= length; f += lanes) simd::transpose_between<T>(read, write);
  return f;
}

template <class Source, class T>
void pack(const Source* const* rows, std::size_t count, std::size_t length, T* panel) {
  constexpr std::size_t lanes = Batch<T>::size;
  for (std::size_t first = 0; first < count; first += lanes) {
    // A short vector repeats its last row, whose sums nobody reads.
    const Source* group[lanes];
    for (std::size_t i = 0; i < lanes; ++i) {
      group[i] = rows[first + i < count ? first + i : count - 1];
    }
    for (std::size_t f = pack_squares(group, length, panel + first); f < length; ++f) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < lanes; ++i) panel[f * panel_width<T> + first + i] = group[i][f];
    }
  }
}

}  // namespace

template <>
const SvmPanelKernels& SvmPanelKernels::on<simd::target>() {
  using simd::Product;
  using simd::SquaredDistance;
  static constexpr SvmPanelKernels table{
      {panel_width<float>, sum_panels<Product, float>, sum_panels<SquaredDistance, float>,
       pack<float, float>, nullptr},
      {panel_width<double>, sum_panels<Product, double>, sum_panels<SquaredDistance, double>,
       pack<float, double>, pack<double, double>},
#ifdef __SSE2__
      simd::round_pass,
      sum_rounded_panels
#else
      nullptr,
      nullptr
#endif
  };
  return table;
}

}  // namespace facsfast
