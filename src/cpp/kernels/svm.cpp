#include "kernels/svm.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;

// A tile's sums and operands must fit the registers: 32 on AVX-512 and NEON, 16 elsewhere.
constexpr bool many_registers =
    simd::target == InstructionSet::avx512 || simd::target == InstructionSet::neon;
constexpr std::size_t tile_samples = many_registers ? 4 : 2;
constexpr std::size_t tile_vectors = 4;

// Columns per pass: a tile's samples stay in the first cache, and rounding errors stay small.
constexpr std::size_t pass_length = 2048;

struct Product {
  static Floats add(Floats x, Floats v, Floats sum) { return xsimd::fma(x, v, sum); }
};

struct SquaredDistance {
  static Floats add(Floats x, Floats v, Floats sum) { return xsimd::fma(x - v, x - v, sum); }
};

// Every tile shape adds a pair's terms in the same order, so batching never changes a result.
template <class Term, std::size_t Samples, std::size_t Vectors>
[[gnu::flatten]] void add_tile(SvmRows samples, SvmRows vectors, std::size_t length, float* sums,
                               std::size_t sums_stride) {
  Floats tile[Samples][Vectors];
  for (auto& row : tile) {
    for (Floats& sum : row) sum = Floats(0.0F);
  }
  simd::for_each_batch<float>(length, [&](std::size_t start, std::size_t count) {
    Floats x[Samples];
#pragma GCC unroll 4
    for (std::size_t s = 0; s < Samples; ++s) {
      x[s] = simd::load_first(samples.first + s * samples.stride + start, count);
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      const Floats column = simd::load_first(vectors.first + v * vectors.stride + start, count);
#pragma GCC unroll 4
      for (std::size_t s = 0; s < Samples; ++s) tile[s][v] = Term::add(x[s], column, tile[s][v]);
    }
  });
#pragma GCC unroll 4
  for (std::size_t s = 0; s < Samples; ++s) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      sums[s * sums_stride + v] += xsimd::reduce_add(tile[s][v]);
    }
  }
}

SvmRows from(SvmRows rows, std::size_t row, std::size_t column = 0) {
  return {rows.first + row * rows.stride + column, rows.count - row, rows.stride};
}

template <class Term, std::size_t Samples>
void add_strip(SvmRows samples, SvmRows vectors, std::size_t length, float* sums,
               std::size_t sums_stride) {
  std::size_t v = 0;
  for (; v + tile_vectors <= vectors.count; v += tile_vectors) {
    add_tile<Term, Samples, tile_vectors>(samples, from(vectors, v), length, sums + v, sums_stride);
  }
  for (; v < vectors.count; ++v) {
    add_tile<Term, Samples, 1>(samples, from(vectors, v), length, sums + v, sums_stride);
  }
}

template <class Term>
void add_pairs(SvmRows samples, SvmRows vectors, std::size_t length, float* sums,
               std::size_t sums_stride) {
  for (std::size_t column = 0; column < length; column += pass_length) {
    const std::size_t width = length - column < pass_length ? length - column : pass_length;
    const SvmRows pass = from(vectors, 0, column);
    std::size_t s = 0;
    for (; s + tile_samples <= samples.count; s += tile_samples) {
      add_strip<Term, tile_samples>(from(samples, s, column), pass, width, sums + s * sums_stride,
                                    sums_stride);
    }
    for (; s < samples.count; ++s) {
      add_strip<Term, 1>(from(samples, s, column), pass, width, sums + s * sums_stride,
                         sums_stride);
    }
  }
}

template <class Function>
[[gnu::flatten]] void transform(float* values, std::size_t size, const Function& function) {
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    simd::store_first(function(simd::load_first(values + start, count)), values + start, count);
  });
}

void apply_gaussian(float* values, std::size_t size, float gamma) {
  transform(values, size, [&](Floats squared) {
    const Floats least(-60.0F);  // results below 1e-26 become 0, which keeps subnormals away
    const Floats exponent = squared * -gamma;
    return xsimd::select(exponent > least, xsimd::exp(xsimd::max(exponent, least)), Floats(0.0F));
  });
}

void apply_polynomial(float* values, std::size_t size, float gamma, float constant, int degree) {
  transform(values, size, [&](Floats product) {
    const Floats base = xsimd::fma(product, Floats(gamma), Floats(constant));
    Floats power = base;
    for (int i = 1; i < degree; ++i) power *= base;
    return power;
  });
}

void apply_inverse_quadratic(float* values, std::size_t size, float constant) {
  transform(values, size, [&](Floats squared) { return 1.0F / (squared + constant); });
}

}  // namespace

template <>
const SvmKernels& SvmKernels::on<simd::target>() {
  static constexpr SvmKernels table{add_pairs<Product>, add_pairs<SquaredDistance>, apply_gaussian,
                                    apply_polynomial, apply_inverse_quadratic};
  return table;
}

}  // namespace facsfast
