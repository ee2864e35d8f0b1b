#include "kernels/rbf.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

// log x within 2 ulp for normal x. Zero and subnormals give about -709, so x log x needs no branch.
[[gnu::always_inline]] inline Doubles finite_log(Doubles x) {
  using Bits = simd::Batch<std::uint64_t>;
  constexpr std::uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t fraction = 0x000fffffffffffff, two_to_52 = 0x4330000000000000;
  // x = 2^exponent m, with m in [sqrt(1/2), sqrt(2)).
  const Bits bits = xsimd::bitwise_cast<std::uint64_t>(x) + Bits(one - root_half);
  const Doubles exponent =
      xsimd::bitwise_cast<double>((bits >> 52) | Bits(two_to_52)) - (0x1p52 + 1023);
  const Doubles m = xsimd::bitwise_cast<double>((bits & Bits(fraction)) + Bits(root_half));
  // log m = 2 atanh s = s (2 + z p(z)) with z = s^2; p interpolates at Chebyshev nodes.
  constexpr double p[] = {0.14616576421644387, 0.15331711346672997, 0.18182889433757515,
                          0.22222211130560726, 0.28571428626001427, 0.3999999999989945,
                          0.666666666666667};
  const Doubles s = (m - 1.0) / (m + 1.0);
  const Doubles z = s * s, z2 = z * z;
  const Doubles low = (p[5] * z + p[6]) + z2 * (p[3] * z + p[4]);
  const Doubles high = (p[1] * z + p[2]) + z2 * p[0];
  return s * ((low + z2 * z2 * high) * z + 2.0) + exponent * 0.6931471805599453;
}

// exp(-x), held above 1e-130 so that no product of two is subnormal, which is slow.
[[gnu::always_inline]] inline Doubles decay(Doubles x) {
  return xsimd::exp(-xsimd::min(x, Doubles(299.0)));
}

void apply_basis(RbfBasis basis, double* values, std::size_t size) {
  const auto apply = [&](auto phi) {
    for (std::size_t i = 0; i < size; i += lanes) {
      phi(Doubles::load_aligned(values + i)).store_aligned(values + i);
    }
  };
  switch (basis) {
    case RbfBasis::linear:
      return apply([](Doubles r2) { return -xsimd::sqrt(r2); });
    case RbfBasis::thin_plate:
      return apply([](Doubles r2) { return 0.5 * r2 * finite_log(r2); });
    case RbfBasis::cubic:
      return apply([](Doubles r2) { return r2 * xsimd::sqrt(r2); });
    case RbfBasis::exponential:
      return apply([](Doubles r2) { return decay(xsimd::sqrt(r2)); });
    case RbfBasis::gaussian:
      return apply([](Doubles r2) { return decay(r2); });
  }
}

// Up to Vectors x lanes queries, side by side. The terms of the sum (radial, constant, linear)
// are tabulated a block at a time, so that no number of centres, axes or outputs needs the heap.
template <std::size_t Vectors>
class QueryTile {
 public:
  static constexpr std::size_t width = Vectors * lanes;

  QueryTile(const RbfTerms& terms, const double* queries, std::size_t size)
      : terms_(terms), queries_(queries), size_(size) {}

  void evaluate(double* out) {
    const std::size_t count = terms_.count, total = count + 1 + terms_.dimensions;
    for (std::size_t first = 0; first < total; first += block) {
      const std::size_t end = first + block < total ? first + block : total;
      if (first < count) tabulate_radial(first, (end < count ? end : count) - first);
      for (std::size_t term = first < count ? count : first; term < end; ++term) {
        double* row = table_ + (term - first) * width;
        if (term > count) {
          read_axis(term - count - 1, row);
        } else {
          for (std::size_t i = 0; i < width; ++i) row[i] = 1;
        }
      }
      for (std::size_t output = 0; output < terms_.outputs; ++output) {
        sum_rows(terms_.coefficients + output * total + first, end - first, first > 0,
                 out + output);
      }
    }
  }

 private:
  static constexpr std::size_t block = 80;  // at most 20 kB, within the first-level cache

  void read_axis(std::size_t axis, double* row) const {
    const double origin = terms_.origin[axis], factor = terms_.inverse_scale;
    for (std::size_t i = 0; i < size_; ++i) {
      row[i] = (queries_[i * terms_.dimensions + axis] - origin) * factor;
    }
    for (std::size_t i = size_; i < width; ++i) row[i] = 0;
  }

  void tabulate_radial(std::size_t first, std::size_t rows) {
    add_squares<false>(0, first, rows);
    for (std::size_t axis = 1; axis < terms_.dimensions; ++axis) {
      add_squares<true>(axis, first, rows);
    }
    apply_basis(terms_.basis, table_, rows * width);
  }

  template <bool Accumulate>
  void add_squares(std::size_t axis, std::size_t first, std::size_t rows) {
    alignas(Doubles) double coordinates[width];
    read_axis(axis, coordinates);
    const double* centres = terms_.centres + axis * terms_.count + first;
    for (std::size_t row = 0; row < rows; ++row) {
      const Doubles centre(centres[row]);
      for (std::size_t i = 0; i < width; i += lanes) {
        double* cell = table_ + row * width + i;
        const Doubles offset = Doubles::load_aligned(coordinates + i) - centre;
        (Accumulate ? offset * offset + Doubles::load_aligned(cell) : offset * offset)
            .store_aligned(cell);
      }
    }
  }

  void sum_rows(const double* weights, std::size_t rows, bool accumulate, double* out) const {
    Doubles sums[Vectors];
    for (Doubles& sum : sums) sum = Doubles(0.0);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = xsimd::fma(Doubles::load_aligned(table_ + row * width + v * lanes),
                             Doubles(weights[row]), sums[v]);
      }
    }
    alignas(Doubles) double totals[width];
    for (std::size_t v = 0; v < Vectors; ++v) sums[v].store_aligned(totals + v * lanes);
    const std::size_t stride = terms_.outputs;
    for (std::size_t i = 0; i < size_; ++i) {
      out[i * stride] = accumulate ? out[i * stride] + totals[i] : totals[i];
    }
  }

  const RbfTerms& terms_;
  const double* queries_;
  std::size_t size_;
  alignas(Doubles) double table_[block * width];
};

void evaluate(const RbfTerms& terms, const double* queries, std::size_t size, double* out) {
  using Wide = QueryTile<4>;
  std::size_t i = 0;
  for (; i + Wide::width <= size; i += Wide::width) {
    Wide(terms, queries + i * terms.dimensions, Wide::width).evaluate(out + i * terms.outputs);
  }
  for (; i < size; i += lanes) {
    QueryTile<1>(terms, queries + i * terms.dimensions, size - i < lanes ? size - i : lanes)
        .evaluate(out + i * terms.outputs);
  }
}

}  // namespace

template <>
const RbfKernels& RbfKernels::on<simd::target>() {
  static constexpr RbfKernels table{facsfast::apply_basis, facsfast::evaluate};
  return table;
}

}  // namespace facsfast
