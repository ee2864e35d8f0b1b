#include "kernels/full_gaussians.hpp"

#include <numbers>

#include "kernels/vector_tiles.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size, run = FullGaussianRows::run;

// Forward substitution with frames in the lanes. `columns` and `solved` have a row per feature.
template <std::size_t Vectors>
void solve(std::size_t features, const double* mean, const double* factor, const double* columns,
           double* solved, Doubles (&squares)[Vectors]) {
  const auto at = [](std::size_t feature, std::size_t v) {
    return (feature * Vectors + v) * lanes;
  };
  simd::for_each_tile<4>(features, [&]<std::size_t height>(std::size_t first) {
    const double* rows = factor + first * features;
    Doubles rest[height][Vectors];
    for (std::size_t i = 0; i < height; ++i) {
      for (std::size_t v = 0; v < Vectors; ++v) {
        rest[i][v] = Doubles::load_aligned(columns + at(first + i, v)) - mean[first + i];
      }
    }
    for (std::size_t j = 0; j < first; ++j) {
      for (std::size_t i = 0; i < height; ++i) {
        for (std::size_t v = 0; v < Vectors; ++v) {
          rest[i][v] = xsimd::fnma(Doubles::load_aligned(solved + at(j, v)),
                                   Doubles(rows[i * features + j]), rest[i][v]);
        }
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < height; ++i) {
      const double* row = rows + i * features + first;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Vectors; ++v) {
        for (std::size_t j = 0; j < i; ++j) {
          rest[i][v] = xsimd::fnma(rest[j][v], Doubles(row[j]), rest[i][v]);
        }
        rest[i][v] *= row[i];
        rest[i][v].store_aligned(solved + at(first + i, v));
        squares[v] = xsimd::fma(rest[i][v], rest[i][v], squares[v]);
      }
    }
  });
}

template <std::size_t Vectors>
void reuse(std::size_t features, const double* shift, const double* solved,
           Doubles (&squares)[Vectors]) {
  for (std::size_t f = 0; f < features; ++f) {
    for (std::size_t v = 0; v < Vectors; ++v) {
      const Doubles offset = Doubles::load_aligned(solved + (f * Vectors + v) * lanes) - shift[f];
      squares[v] = xsimd::fma(offset, offset, squares[v]);
    }
  }
}

[[gnu::flatten]] void densities(const FullGaussianRows& gaussians, const double* observations,
                                std::size_t frames, double* rows, double* scratch) {
  const std::size_t features = gaussians.features, stride = gaussians.stride;
  const auto tile = [&]<std::size_t vectors>(std::size_t first_vector) {
    constexpr std::size_t span = vectors * lanes;
    const std::size_t first = first_vector * lanes;
    const std::size_t length = frames - first < span ? frames - first : span;
    for (std::size_t t = 0; t < span; ++t) {
      const double* frame = observations + (first + (t < length ? t : 0)) * features;
      for (std::size_t f = 0; f < features; ++f) scratch[f * span + t] = frame[f];
    }
    double* solved = scratch + features * span;
    for (std::size_t turn = 0; turn < gaussians.count; ++turn) {
      const auto [g, shift] = gaussians.turns[turn];
      Doubles squares[vectors] = {};
      if (shift != nullptr) {
        reuse(features, shift, solved, squares);
      } else {
        solve(features, gaussians.means + g * gaussians.width,
              gaussians.factors + g * features * features, scratch, solved, squares);
      }
      alignas(Doubles) double values[span];
      for (std::size_t v = 0; v < vectors; ++v) {
        // The substitution can overflow, and then give NaN.
        const Doubles square = xsimd::select(squares[v] < 1e250, squares[v], Doubles(1e250));
        (gaussians.peaks[g] - square * (std::numbers::log2e / 2)).store_aligned(values + v * lanes);
      }
      for (std::size_t t = 0; t < length; ++t) rows[(first + t) * stride + g] = values[t];
    }
  };
  simd::for_each_tile<simd::tile_vectors>(simd::double_vectors(frames), tile);
}

// Adds left' right to the lower triangle of `sums`, and to a little of the upper one.
void add_products(std::size_t size, std::size_t width, const double* left, const double* right,
                  std::size_t frames, double* sums) {
  simd::for_each_tile<4>(size, [&]<std::size_t height>(std::size_t top) {
    const auto tile = [&]<std::size_t vectors>(std::size_t first) {
      Doubles products[height][vectors] = {};
      for (std::size_t t = 0; t < frames; ++t) {
        for (std::size_t i = 0; i < height; ++i) {
          for (std::size_t v = 0; v < vectors; ++v) {
            products[i][v] =
                xsimd::fma(Doubles::load_aligned(right + t * width + (first + v) * lanes),
                           Doubles(left[t * width + top + i]), products[i][v]);
          }
        }
      }
      for (std::size_t i = 0; i < height; ++i) {
        for (std::size_t v = 0; v < vectors; ++v) {
          double* sum = sums + (top + i) * width + (first + v) * lanes;
          (Doubles::load_aligned(sum) + products[i][v]).store_aligned(sum);
        }
      }
    };
    simd::for_each_tile<simd::tile_vectors>(simd::double_vectors(top + height), tile);
  });
}

[[gnu::flatten]] void accumulate(const FullGaussianRows& gaussians, const double* observations,
                                 const double* weights, std::size_t frames, double* moments,
                                 double* scratch) {
  const std::size_t features = gaussians.features, width = gaussians.width;
  double* offsets = scratch + run * width;
  double* weighted = offsets + run * width;
  for (std::size_t first = 0; first < frames; first += run) {
    const std::size_t length = frames - first < run ? frames - first : run;
    for (std::size_t t = 0; t < length; ++t) {
      double* row = scratch + t * width;
      for (std::size_t f = features / lanes * lanes; f < width; f += lanes) {
        Doubles(0.0).store_aligned(row + f);
      }
      for (std::size_t f = 0; f < features; ++f) row[f] = observations[(first + t) * features + f];
      row[features] = 1;
    }
    for (std::size_t g = 0; g < gaussians.count; ++g) {
      std::size_t kept = 0;  // frames of zero weight are left out
      for (std::size_t t = 0; t < length; ++t) {
        const double weight = weights[(first + t) * gaussians.stride + g];
        for (std::size_t f = 0; f <= features; f += lanes) {
          const Doubles offset = Doubles::load_aligned(scratch + t * width + f) -
                                 Doubles::load_aligned(gaussians.means + g * width + f);
          offset.store_aligned(offsets + kept * width + f);
          (offset * weight).store_aligned(weighted + kept * width + f);
        }
        kept += weight > 0 ? 1 : 0;
      }
      if (kept == 0) continue;
      add_products(features + 1, width, weighted, offsets, kept,
                   moments + g * (features + 1) * width);
    }
  }
}

}  // namespace

template <>
const FullGaussianKernels& FullGaussianKernels::on<simd::target>() {
  static constexpr FullGaussianKernels table{densities, accumulate};
  return table;
}

}  // namespace facsfast
