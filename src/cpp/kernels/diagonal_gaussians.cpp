#include "kernels/diagonal_gaussians.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
constexpr std::size_t lanes = Doubles::size;

template <std::size_t Frames>
void density_tile(GaussianRows gaussians, const double* observations, double* rows) {
  const auto [count, stride, features, peaks, means, curvatures] = gaussians;
  for (std::size_t g = 0; g < count; g += lanes) {
    Doubles sums[Frames];
    for (Doubles& sum : sums) sum = Doubles::load_aligned(peaks + g);
    for (std::size_t f = 0; f < features; ++f) {
      const Doubles mean = Doubles::load_aligned(means + f * stride + g);
      const Doubles curvature = Doubles::load_aligned(curvatures + f * stride + g);
#pragma GCC unroll 8
      for (std::size_t t = 0; t < Frames; ++t) {
        const Doubles offset = mean - observations[t * features + f];
        sums[t] = xsimd::fnma(offset * curvature, offset, sums[t]);
      }
    }
    for (std::size_t t = 0; t < Frames; ++t) sums[t].store_aligned(rows + t * stride + g);
  }
}

[[gnu::flatten]] void densities(const GaussianRows& gaussians, const double* observations,
                                std::size_t frames, double* rows) {
  const std::size_t features = gaussians.features, stride = gaussians.stride;
  std::size_t t = 0;
  for (; t + 4 <= frames; t += 4) {
    density_tile<4>(gaussians, observations + t * features, rows + t * stride);
  }
  for (; t < frames; ++t) {
    density_tile<1>(gaussians, observations + t * features, rows + t * stride);
  }
}

// `Features` features from `f`, of one vector of Gaussians from `g`.
template <std::size_t Features>
void moment_tile(GaussianRows gaussians, std::size_t g, std::size_t f, const double* observations,
                 const double* weights, std::size_t frames, double* moments) {
  const std::size_t stride = gaussians.stride;
  double* sums = moments + (1 + 2 * f) * stride + g;
  Doubles means[Features], first[Features], second[Features];
  for (std::size_t i = 0; i < Features; ++i) {
    means[i] = Doubles::load_aligned(gaussians.means + (f + i) * stride + g);
    first[i] = Doubles::load_aligned(sums + 2 * i * stride);
    second[i] = Doubles::load_aligned(sums + (2 * i + 1) * stride);
  }
  for (std::size_t t = 0; t < frames; ++t) {
    const Doubles weight = Doubles::load_aligned(weights + t * stride + g);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Features; ++i) {
      const Doubles offset = observations[t * gaussians.features + f + i] - means[i];
      const Doubles weighted = weight * offset;
      first[i] += weighted;
      second[i] = xsimd::fma(weighted, offset, second[i]);
    }
  }
  for (std::size_t i = 0; i < Features; ++i) {
    first[i].store_aligned(sums + 2 * i * stride);
    second[i].store_aligned(sums + (2 * i + 1) * stride);
  }
}

[[gnu::flatten]] void accumulate(const GaussianRows& gaussians, const double* observations,
                                 const double* weights, std::size_t frames, double* moments) {
  constexpr std::size_t run = 32;  // frames that stay in the first cache over all the tiles
  for (std::size_t start = 0; start < frames; start += run) {
    const std::size_t length = frames - start < run ? frames - start : run;
    const double* x = observations + start * gaussians.features;
    const double* w = weights + start * gaussians.stride;
    for (std::size_t g = 0; g < gaussians.count; g += lanes) {
      Doubles total = Doubles::load_aligned(moments + g);
      for (std::size_t t = 0; t < length; ++t) {
        total += Doubles::load_aligned(w + t * gaussians.stride + g);
      }
      total.store_aligned(moments + g);
      std::size_t f = 0;
      for (; f + 4 <= gaussians.features; f += 4) {
        moment_tile<4>(gaussians, g, f, x, w, length, moments);
      }
      for (; f < gaussians.features; ++f) moment_tile<1>(gaussians, g, f, x, w, length, moments);
    }
  }
}

[[gnu::flatten]] bool all_within(const double* values, std::size_t size, double limit) {
  xsimd::batch_bool<double> inside(true);
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    inside = inside & (xsimd::abs(Doubles::load_unaligned(values + i)) <= limit);
  }
  for (; i < size; ++i) {
    if (!(__builtin_fabs(values[i]) <= limit)) return false;
  }
  return xsimd::all(inside);
}

}  // namespace

template <>
const DiagonalGaussianKernels& DiagonalGaussianKernels::on<simd::target>() {
  static constexpr DiagonalGaussianKernels table{densities, accumulate, all_within};
  return table;
}

}  // namespace facsfast
