#include "kernels/factors.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;

constexpr std::size_t tile = 8;  // independent sums, which hide the latency of adding

const float* row_of(const ChosenRows& chosen, std::size_t index) {
  return chosen.matrix + chosen.rows[index] * chosen.width;
}

void outer_products(const ChosenRows& chosen, float* out) {
  for (std::size_t column = 0; column < chosen.width; column += Floats::size) {
    for (std::size_t top = 0; top < column + Floats::size; top += tile) {
      Floats sums[tile];
      for (Floats& sum : sums) sum = 0.0F;
      for (std::size_t i = 0; i < chosen.count; ++i) {
        const float* const row = row_of(chosen, i);
        const Floats part = Floats::load_aligned(row + column);
        for (std::size_t k = 0; k < tile; ++k) sums[k] += part * row[top + k];
      }
      for (std::size_t k = 0; k < tile; ++k) {
        sums[k].store_aligned(out + (top + k) * chosen.width + column);
      }
    }
  }
}

void combine(const ChosenRows& chosen, const float* weights, float* out) {
  for (std::size_t k = 0; k < chosen.width; ++k) out[k] = 0;
  for (std::size_t first = 0; first < chosen.count; first += tile) {
    const std::size_t end = first + tile < chosen.count ? first + tile : chosen.count;
    for (std::size_t column = 0; column < chosen.width; column += Floats::size) {
      Floats sum(0.0F);
      for (std::size_t i = first; i < end; ++i) {
        sum += Floats::load_aligned(row_of(chosen, i) + column) * weights[i];
      }
      (sum + Floats::load_aligned(out + column)).store_aligned(out + column);
    }
  }
}

void project(const ChosenRows& chosen, const float* vector, float* out) {
  for (std::size_t i = 0; i < chosen.count; ++i) {
    Floats sum(0.0F);
    for (std::size_t column = 0; column < chosen.width; column += Floats::size) {
      sum +=
          Floats::load_aligned(row_of(chosen, i) + column) * Floats::load_aligned(vector + column);
    }
    out[i] = xsimd::reduce_add(sum);
  }
}

}  // namespace

template <>
const FactorKernels& FactorKernels::on<simd::target>() {
  static constexpr FactorKernels table{facsfast::outer_products, facsfast::combine,
                                       facsfast::project};
  return table;
}

}  // namespace facsfast
