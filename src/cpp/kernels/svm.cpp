#include "kernels/svm.hpp"

#include "kernels/simd.hpp"
#include "kernels/svm_terms.hpp"

namespace facsfast {
namespace {

using simd::Floats;
constexpr std::size_t lanes = Floats::size;

constexpr std::size_t tile_samples = simd::many_registers ? 4 : 2;
constexpr std::size_t tile_vectors = 4;

// Columns per pass: a tile's samples stay in the first cache, and rounding errors stay small.
constexpr std::size_t pass_length = 512;

// The sums of neighbouring lanes of a, and then of b.
template <std::size_t... Lane>
Floats pair_sums(Floats a, Floats b, std::index_sequence<Lane...>) {
  return Floats(__builtin_shufflevector(a.data, b.data, (2 * Lane)...)) +
         Floats(__builtin_shufflevector(a.data, b.data, (2 * Lane + 1)...));
}

// With Count == lanes, lane i is the sum of batches[i], by the same tree for every i.
template <std::size_t Count>
Floats lane_sums(const Floats* batches) {
  if constexpr (Count == 1) {
    return *batches;
  } else {
    return pair_sums(lane_sums<Count / 2>(batches), lane_sums<Count / 2>(batches + Count / 2),
                     std::make_index_sequence<lanes>{});
  }
}

// A pass's columns of a few samples, aligned and padded with zeros to whole vectors.
struct Strip {
  alignas(Floats) float rows[tile_samples][pass_length];
  std::size_t width;
};

// Every tile shape adds a pair's terms in the same order, so batching never changes a result.
template <class Term, std::size_t Samples, std::size_t Vectors>
void add_tile(const Strip& strip, const float* vectors, std::size_t stride, float* sums,
              std::size_t sums_stride) {
  constexpr std::size_t slots = (Samples * Vectors + lanes - 1) / lanes * lanes;
  Floats tile[slots];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < slots; ++i) tile[i] = Floats(0.0F);
  for (std::size_t column = 0; column < strip.width; column += lanes) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      const Floats vector = Floats::load_aligned(vectors + v * stride + column);
#pragma GCC unroll 4
      for (std::size_t s = 0; s < Samples; ++s) {
        Floats& sum = tile[s * Vectors + v];
        sum = Term::add(Floats::load_aligned(strip.rows[s] + column), vector, sum);
      }
    }
  }
  alignas(Floats) float totals[slots];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < slots; i += lanes)
    lane_sums<lanes>(tile + i).store_aligned(totals + i);
  for (std::size_t s = 0; s < Samples; ++s) {
    for (std::size_t v = 0; v < Vectors; ++v) sums[s * sums_stride + v] += totals[s * Vectors + v];
  }
}

template <class Term, std::size_t Samples>
[[gnu::flatten]] void add_strip(const float* samples, std::size_t samples_stride, SvmRows vectors,
                                std::size_t width, float* sums, std::size_t sums_stride) {
  Strip strip;
  strip.width = width;
  for (std::size_t s = 0; s < Samples; ++s) {
    simd::for_each_batch<float>(width, [&](std::size_t start, std::size_t count) {
      simd::load_first(samples + s * samples_stride + start, count)
          .store_aligned(strip.rows[s] + start);
    });
  }
  const auto [first, count, stride] = vectors;
  std::size_t v = 0;
  for (; v + tile_vectors <= count; v += tile_vectors) {
    add_tile<Term, Samples, tile_vectors>(strip, first + v * stride, stride, sums + v, sums_stride);
  }
  for (; v < count; ++v) {
    add_tile<Term, Samples, 1>(strip, first + v * stride, stride, sums + v, sums_stride);
  }
}

template <class Term>
void add_pairs(SvmRows samples, SvmRows vectors, std::size_t length, float* sums,
               std::size_t sums_stride) {
  for (std::size_t column = 0; column < length; column += pass_length) {
    const std::size_t width = length - column < pass_length ? length - column : pass_length;
    const SvmRows pass{vectors.first + column, vectors.count, vectors.stride};
    for (std::size_t s = 0; s < samples.count;) {
      const bool whole = s + tile_samples <= samples.count;
      const auto add = whole ? add_strip<Term, tile_samples> : add_strip<Term, 1>;
      add(samples.first + s * samples.stride + column, samples.stride, pass, width,
          sums + s * sums_stride, sums_stride);
      s += whole ? tile_samples : 1;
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

float block_products(const float* values, const float* weights, const std::uint32_t* starts,
                     std::size_t blocks) {
  constexpr std::size_t block = 16;
  // The sums trade places, so that one block does not wait for the one before.
  Floats sum(0.0F), other(0.0F), third(0.0F);
  for (std::size_t i = 0; i < blocks; ++i) {
    for (std::size_t k = 0; k < block; k += lanes) {
      const Floats next = sum + Floats::load_aligned(weights + i * block + k) *
                                    Floats::load_unaligned(values + starts[i] + k);
      sum = other;
      other = third;
      third = next;
    }
  }
  return xsimd::reduce_add(sum + other + third);
}

}  // namespace

template <>
const SvmKernels& SvmKernels::on<simd::target>() {
  static constexpr SvmKernels table{add_pairs<simd::Product>, add_pairs<simd::SquaredDistance>,
                                    apply_gaussian,           apply_polynomial,
                                    apply_inverse_quadratic,  facsfast::block_products};
  return table;
}

}  // namespace facsfast
