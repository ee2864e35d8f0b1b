#include "kernels/spline_prefilter.hpp"

#include "kernels/border_index.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size, width = SplineLines::width;

// y[i] = (1 - pole) x[i] + pole y[i - 1], in place, with i going by `step`.
void recur(double* row, std::ptrdiff_t step, std::size_t count, double pole) {
  Doubles last[width / lanes];
  for (std::size_t v = 0; v < width / lanes; ++v) last[v] = Doubles::load_aligned(row + v * lanes);
  for (std::size_t i = 1; i < count; ++i) {
    row += step;
    for (std::size_t v = 0; v < width / lanes; ++v) {
      last[v] = xsimd::fma(last[v], Doubles(pole), Doubles::load_aligned(row + v * lanes) * (1 - pole));
      last[v].store_aligned(row + v * lanes);
    }
  }
}

void filter(const SplineLines& lines, std::size_t first, double* scratch) {
  const std::size_t length = lines.length, inner = lines.inner, horizon = lines.horizon;
  double* starts[width];
  for (std::size_t k = 0; k < width; ++k) {
    const std::size_t line = first + k < lines.lines ? first + k : first;
    starts[k] = lines.values + line / inner * length * inner + line % inner;
  }
  const bool adjacent = first + width <= lines.lines && first % inner + width <= inner;
  double* const middle = scratch + horizon * width;
  for (std::size_t i = 0; i < length; ++i) {
    if (adjacent) {
      __builtin_memcpy(middle + i * width, starts[0] + i * inner, width * sizeof(double));
    } else {
      for (std::size_t k = 0; k < width; ++k) middle[i * width + k] = starts[k][i * inner];
    }
  }

  // The lines are continued for a horizon, so that the state they start from is forgotten.
  const auto extend = [&](std::size_t row) {
    const Doubles index(static_cast<double>(row) - static_cast<double>(horizon));
    const auto shown = static_cast<std::size_t>(
        simd::border_index(index, static_cast<double>(length), lines.border).first());
    __builtin_memcpy(scratch + row * width, middle + shown * width, width * sizeof(double));
  };
  for (std::size_t i = 0; i < horizon; ++i) extend(i), extend(horizon + length + i);
  const std::size_t count = length + 2 * horizon;
  for (const double pole : lines.poles) {
    if (pole == 0) continue;
    recur(scratch, width, count, pole);
    recur(scratch + (count - 1) * width, -static_cast<std::ptrdiff_t>(width), count, pole);
  }

  for (std::size_t i = 0; i < length; ++i) {
    if (adjacent) {
      __builtin_memcpy(starts[0] + i * inner, middle + i * width, width * sizeof(double));
    } else {
      for (std::size_t k = 0; k < width; ++k) starts[k][i * inner] = middle[i * width + k];
    }
  }
}

}  // namespace

template <>
const SplinePrefilterKernels& SplinePrefilterKernels::on<simd::target>() {
  static constexpr SplinePrefilterKernels table{facsfast::filter};
  return table;
}

}  // namespace facsfast
