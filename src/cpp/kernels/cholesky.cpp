#include "kernels/cholesky.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;
constexpr std::size_t tile = 4;
constexpr std::size_t tile_rows = lanes == 8 ? 4 : 2;  // the sums must fit in registers

// Turns one tile of A into L, given L to its left and in the rows of its columns.
bool factorize_tile(double* matrix, std::size_t size, std::size_t top, std::size_t left) {
  const std::size_t vectorised = left / lanes * lanes;
  Doubles sums[tile_rows][tile];
  for (auto& row : sums) {
    for (Doubles& sum : row) sum = Doubles(0.0);
  }
  for (std::size_t k = 0; k < vectorised; k += lanes) {
    for (std::size_t j = 0; j < tile; ++j) {
      const Doubles above = Doubles::load_aligned(matrix + (left + j) * size + k);
      for (std::size_t i = 0; i < tile_rows; ++i) {
        sums[i][j] += Doubles::load_aligned(matrix + (top + i) * size + k) * above;
      }
    }
  }
  double known[tile_rows][tile];
  for (std::size_t i = 0; i < tile_rows; ++i) {
    for (std::size_t j = 0; j < tile; ++j) known[i][j] = xsimd::reduce_add(sums[i][j]);
  }
  for (std::size_t column = left; column < left + tile; ++column) {
    const double* above = matrix + column * size;
    for (std::size_t row = top > column ? top : column; row < top + tile_rows; ++row) {
      double* here = matrix + row * size;
      double rest = here[column] - known[row - top][column - left];
      for (std::size_t k = vectorised; k < column; ++k) rest -= here[k] * above[k];
      if (row == column && !(rest > 0)) return false;
      here[column] = row == column ? __builtin_sqrt(rest) : rest / above[column];
    }
  }
  return true;
}

bool factorize(double* matrix, std::size_t size) {
  constexpr std::size_t panel = 32;  // rows that stay in cache while all earlier ones pass by
  for (std::size_t first = 0; first < size; first += panel) {
    const std::size_t end = first + panel < size ? first + panel : size;
    for (std::size_t left = 0; left < end; left += tile) {
      for (std::size_t top = left > first ? left : first; top < end; top += tile_rows) {
        if (!factorize_tile(matrix, size, top, left)) return false;
      }
    }
  }
  return true;
}

double dot(const double* a, const double* b, std::size_t size) {
  Doubles sums(0.0);
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    sums += Doubles::load_unaligned(a + i) * Doubles::load_unaligned(b + i);
  }
  double sum = xsimd::reduce_add(sums);
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

void add_scaled(double* target, double factor, const double* source, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) target[i] += factor * source[i];
}

}  // namespace

template <>
const CholeskyKernels& CholeskyKernels::on<simd::target>() {
  static constexpr CholeskyKernels table{facsfast::factorize, facsfast::dot, facsfast::add_scaled};
  return table;
}

}  // namespace facsfast
