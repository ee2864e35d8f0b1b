#include "kernels/rbf.hpp"

#include "kernels/rbf_bases.hpp"
#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

constexpr std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

template <RbfBasis Basis, std::size_t Together = 6>
void apply_basis(double* values, std::size_t size) {
  for (; size >= Together * lanes; size -= Together * lanes, values += Together * lanes) {
    Doubles x[Together];
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Together; ++v) x[v] = Doubles::load_aligned(values + v * lanes);
    simd::phi<Basis>(x);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < Together; ++v) x[v].store_aligned(values + v * lanes);
  }
  if constexpr (Together > 1) apply_basis<Basis, 1>(values, size);
}

// The squares along Axes axes, for Vectors vectors of points, which stay in registers.
template <std::size_t Axes, std::size_t Vectors>
[[gnu::always_inline]] inline void square_strip(const double* centres, std::size_t dimensions,
                                                std::size_t count, Rows<const double> points,
                                                bool add, double* cells, std::size_t width) {
  Doubles at[Axes][Vectors];
  for (std::size_t axis = 0; axis < Axes; ++axis) {
    for (std::size_t v = 0; v < Vectors; ++v) {
      at[axis][v] = Doubles::load_unaligned(points.data + step(axis) * points.step + v * lanes);
    }
  }
  for (std::size_t row = 0; row < count; ++row, centres += dimensions, cells += width) {
    Doubles sums[Vectors];
    for (std::size_t axis = 0; axis < Axes; ++axis) {
      for (std::size_t v = 0; v < Vectors; ++v) {
        const Doubles offset = at[axis][v] - centres[axis];
        sums[v] = axis == 0 ? offset * offset : xsimd::fma(offset, offset, sums[v]);
      }
    }
    for (std::size_t v = 0; v < Vectors; ++v) {
      double* cell = cells + v * lanes;
      (add ? sums[v] + Doubles::load_aligned(cell) : sums[v]).store_aligned(cell);
    }
  }
}

template <std::size_t Axes, bool Add>
void square(const double* centres, std::size_t dimensions, std::size_t count,
            Rows<const double> points, std::size_t width, double* table) {
  std::size_t i = 0;
  for (; i + 3 * lanes <= width; i += 3 * lanes) {
    square_strip<Axes, 3>(centres, dimensions, count, {points.data + i, points.step}, Add,
                          table + i, width);
  }
  for (; i < width; i += lanes) {
    square_strip<Axes, 1>(centres, dimensions, count, {points.data + i, points.step}, Add,
                          table + i, width);
  }
}

void square_distances(std::size_t dimensions, const double* centres, std::size_t count,
                      Rows<const double> points, std::size_t width, double* table) {
  static constexpr decltype(&square<1, false>) first_axes[] = {square<1, false>, square<2, false>,
                                                               square<3, false>, square<4, false>};
  const std::size_t odd = (dimensions - 1) % 4;
  first_axes[odd](centres, dimensions, count, points, width, table);
  for (std::size_t axis = odd + 1; axis < dimensions; axis += 4) {
    square<4, true>(centres + axis, dimensions, count,
                    {points.data + step(axis) * points.step, points.step}, width, table);
  }
}

void tabulate(RbfBasis basis, std::size_t dimensions, const double* centres, std::size_t count,
              Rows<const double> points, std::size_t width, double* table) {
  using enum RbfBasis;
  static constexpr decltype(&apply_basis<linear>) bases[] = {apply_basis<linear>,
                                                             apply_basis<thin_plate>,
                                                             apply_basis<cubic>,
                                                             apply_basis<exponential>,
                                                             apply_basis<gaussian>,
                                                             apply_basis<quintic>,
                                                             apply_basis<multiquadric>,
                                                             apply_basis<inverse_multiquadric>,
                                                             apply_basis<inverse_quadratic>};
  square_distances(dimensions, centres, count, points, width, table);
  bases[static_cast<std::size_t>(basis)](table, count * width);
}

// Up to panel_width queries, side by side. Their terms are tabulated a block at a time.
class QueryTile {
 public:
  QueryTile(const RbfTermsView& terms, const double* queries, std::size_t size, double* scratch)
      : terms_(terms),
        size_(size),
        width_((size + lanes - 1) / lanes * lanes),
        radial_(scratch),
        polynomial_(scratch + terms.dimensions * panel_width) {
    const std::size_t dimensions = terms.dimensions;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      for (std::size_t i = 0; i < width_; i += lanes) {
        const Doubles x = [&]<std::size_t... lane>(std::index_sequence<lane...>) {
          return Doubles(queries[least(i + lane, size - 1) * dimensions + axis]...);
        }(std::make_index_sequence<lanes>{});
        (x * terms.epsilon).store_aligned(radial_ + axis * panel_width + i);
        ((x - terms.shift[axis]) / terms.scale[axis])
            .store_aligned(polynomial_ + axis * panel_width + i);
      }
    }
  }

  // Many outputs fill the lanes themselves and are summed in place. The few that remain are summed
  // with queries in the lanes, and transposed.
  void evaluate(const RbfCoefficients& coefficients, double* out) {
    const auto multiply = CholeskyKernels::on<simd::target>().multiply;
    const std::size_t total = terms_.count + terms_.monomials, outputs = coefficients.outputs;
    const std::size_t few = outputs % lanes, many = outputs - few;
    const std::ptrdiff_t down = step(coefficients.term_step), width = step(width_);
    alignas(Doubles) double sums[lanes * panel_width];
    for (std::size_t first = 0; first < total; first += block) {
      const std::size_t depth = least(block, total - first);
      const Into into = first == 0 ? Into::assign : Into::add;
      const auto weights = [&](std::size_t output) {
        return coefficients.data + first * coefficients.term_step +
               output / panel_width * coefficients.panel_step + output % panel_width;
      };
      tabulate_terms(first, first + depth);
      for (std::size_t left = 0; left < many; left += panel_width) {
        multiply({table_, 1, width}, {weights(left), down}, into, {out + left, step(outputs)},
                 size_, depth, least(panel_width, many - left));
      }
      if (few > 0) {
        multiply({weights(many), 1, down}, {table_, width}, into, {sums, panel_width}, few, depth,
                 width_);
      }
    }
    for (std::size_t output = 0; output < few; ++output) {
      for (std::size_t i = 0; i < size_; ++i) {
        out[i * outputs + many + output] = sums[output * panel_width + i];
      }
    }
  }

 private:
  static constexpr std::size_t block = 96;  // 18 kB, within the first-level cache

  void tabulate_terms(std::size_t first, std::size_t end) {
    const std::size_t count = terms_.count, dimensions = terms_.dimensions;
    if (first < count) {
      tabulate(terms_.basis, dimensions, terms_.centres + first * dimensions,
               least(end, count) - first, {radial_, panel_width}, width_, table_);
    }
    for (std::size_t term = first < count ? count : first; term < end; ++term) {
      const std::size_t* axes = terms_.factors + (term - count) * terms_.degree;
      for (std::size_t i = 0; i < width_; i += lanes) {
        Doubles product(1.0);
        for (std::size_t k = 0; k < terms_.degree && axes[k] < dimensions; ++k) {
          product *= Doubles::load_aligned(polynomial_ + axes[k] * panel_width + i);
        }
        product.store_aligned(table_ + (term - first) * width_ + i);
      }
    }
  }

  const RbfTermsView& terms_;
  std::size_t size_, width_;
  double *radial_, *polynomial_;  // dimensions x panel_width: the queries as each kind sees them
  alignas(Doubles) double table_[block * panel_width];
};

void evaluate(const RbfTermsView& terms, const RbfCoefficients& coefficients, const double* queries,
              std::size_t size, double* out, double* scratch) {
  for (std::size_t i = 0; i < size; i += panel_width) {
    QueryTile(terms, queries + i * terms.dimensions, least(panel_width, size - i), scratch)
        .evaluate(coefficients, out + i * coefficients.outputs);
  }
}

}  // namespace

template <>
const RbfKernels& RbfKernels::on<simd::target>() {
  static constexpr RbfKernels table{facsfast::square_distances, facsfast::tabulate,
                                    facsfast::evaluate};
  return table;
}

}  // namespace facsfast
