#include "kernels/rbf.hpp"

#include "kernels/rbf_bases.hpp"
#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

constexpr std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

// The logarithm keeps more in registers for each vector than the others do.
template <RbfBasis Basis, std::size_t Together = Basis == RbfBasis::thin_plate ? 2 : 6>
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

// Replaces each r^2 by phi(r), in as many whole vectors as `size` holds.
void apply(RbfBasis basis, double* values, std::size_t size) {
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
  bases[static_cast<std::size_t>(basis)](values, size);
}

void tabulate(RbfBasis basis, std::size_t dimensions, const double* centres, std::size_t count,
              Rows<const double> points, std::size_t width, double* table) {
  square_distances(dimensions, centres, count, points, width, table);
  apply(basis, table, count * width);
}

// One column of a table of `rows` rows, from row `first`. Lanes past the end repeat the last.
[[gnu::always_inline]] inline Doubles load_column(const double* column, std::size_t row_step,
                                                  std::size_t first, std::size_t rows) {
  return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
    if (first + lanes <= rows) return Doubles(column[(first + lane) * row_step]...);
    return Doubles(column[least(first + lane, rows - 1) * row_step]...);
  }(std::make_index_sequence<lanes>{});
}

// Up to panel_width queries, side by side. Their terms are tabulated a block at a time.
class QueryTile {
 public:
  QueryTile(const RbfTermsView& terms, const double* queries, std::size_t size, double* scratch)
      : terms_(terms),
        size_(size),
        width_(size == 1 ? 1 : (size + lanes - 1) / lanes * lanes),
        radial_(scratch),
        polynomial_(scratch + terms.dimensions * panel_width) {
    const std::size_t dimensions = terms.dimensions;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      for (std::size_t i = 0; i < width_; i += lanes) {
        const Doubles x = load_column(queries + axis, dimensions, i, size);
        (x * terms.epsilon).store_aligned(radial_ + axis * panel_width + i);
        ((x - terms.shift[axis]) / terms.scale[axis])
            .store_aligned(polynomial_ + axis * panel_width + i);
      }
    }
  }

  // Many outputs fill the lanes themselves and are summed in place. The few that remain are summed
  // with queries in the lanes, and transposed.
  void evaluate(const double* coefficients, std::size_t outputs, double* out) {
    const std::size_t total = terms_.count + terms_.monomials;
    const std::size_t few = outputs % lanes, many = outputs - few;
    const std::ptrdiff_t down = step(outputs), width = step(width_);
    alignas(Doubles) double sums[lanes * panel_width]{};
    for (std::size_t first = 0; first < total; first += block) {
      const std::size_t depth = least(block, total - first);
      const Into into = first == 0 ? Into::assign : Into::add;
      const double* weights = coefficients + first * outputs;
      tabulate_terms(first, first + depth);
      if (many > 0) sum_many(weights, depth, outputs, into, out);
      if (few > 0) {
        kernels_.multiply({weights + many, 1, down}, {table_, width}, into, {sums, panel_width},
                          few, depth, width_);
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

  void sum_many(const double* weights, std::size_t depth, std::size_t outputs, Into into,
                double* out) const {
    const Strided table{table_, 1, step(width_)};
    const std::ptrdiff_t down = step(outputs);
    if (outputs % 128 != 0 || size_ <= lanes || lanes == 8) {
      return kernels_.multiply(table, {weights, down}, into, {out, down}, size_, depth,
                               outputs / lanes * lanes);
    }
    // Rows a multiple of 1 kB apart evict each other from the cache. The narrower sets read them
    // often enough for a copy to pay.
    alignas(Doubles) double panel[block * panel_width];
    for (std::size_t left = 0; left < outputs; left += panel_width) {
      const std::size_t columns = least(panel_width, outputs - left);
      for (std::size_t k = 0; k < depth; ++k) {
        for (std::size_t j = 0; j < panel_width; j += lanes) {
          if (j < columns)
            Doubles::load_unaligned(weights + k * outputs + left + j)
                .store_aligned(panel + k * panel_width + j);
        }
      }
      kernels_.multiply(table, {panel, panel_width}, into, {out + left, down}, size_, depth,
                        columns);
    }
  }

  // A query alone would leave all lanes but one idle, so here the centres fill them.
  void tabulate_for_one(const double* centres, std::size_t count) {
    const std::size_t dimensions = terms_.dimensions;
    for (std::size_t i = 0; i < count; i += lanes) {
      Doubles sum(0.0);
      for (std::size_t axis = 0; axis < dimensions; ++axis) {
        const Doubles offset =
            load_column(centres + axis, dimensions, i, count) - radial_[axis * panel_width];
        sum = xsimd::fma(offset, offset, sum);
      }
      sum.store_aligned(table_ + i);
    }
    apply(terms_.basis, table_, count + lanes - 1);
    // The sums read a whole vector from each term on.
    Doubles(0.0).store_unaligned(table_ + count);
  }

  void tabulate_terms(std::size_t first, std::size_t end) {
    const std::size_t count = terms_.count, dimensions = terms_.dimensions;
    if (first < count && size_ == 1) {
      tabulate_for_one(terms_.centres + first * dimensions, least(end, count) - first);
    } else if (first < count) {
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
        product.store_unaligned(table_ + (term - first) * width_ + i);
      }
    }
  }

  const CholeskyKernels& kernels_ = CholeskyKernels::on<simd::target>();
  const RbfTermsView& terms_;
  std::size_t size_, width_;
  double *radial_, *polynomial_;  // dimensions x panel_width: the queries as each kind sees them
  alignas(Doubles) double table_[block * panel_width];
};

void evaluate(const RbfTermsView& terms, const double* coefficients, std::size_t outputs,
              const double* queries, std::size_t size, double* out, double* scratch) {
  for (std::size_t i = 0; i < size; i += panel_width) {
    QueryTile(terms, queries + i * terms.dimensions, least(panel_width, size - i), scratch)
        .evaluate(coefficients, outputs, out + i * outputs);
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
