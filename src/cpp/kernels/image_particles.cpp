#include "kernels/image_particles.hpp"

#include "kernels/bilinear.hpp"
#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
constexpr std::size_t lanes = Floats::size;
constexpr float hopeless = -1e30F;

Floats response(const ImageEvidence& evidence, const WatchedPoint& point, Floats x, Floats y) {
  if (point.map == nullptr) return (x * x + y * y) * -0.5F;
  const Floats zero(0.0F);
  const auto inside = x >= zero && x < Floats(static_cast<float>(evidence.columns - 1)) &&
                      y >= zero && y < Floats(static_cast<float>(evidence.rows - 1));
  const Floats value = simd::bilinear(point.map, evidence.columns, xsimd::select(inside, x, zero),
                                      xsimd::select(inside, y, zero));
  return xsimd::select(inside, value - point.least, zero);
}

float weigh(const ImageEvidence& evidence, const float* particles, std::size_t count, float* fits) {
  Floats best(hopeless), total(0.0F);
  for (std::size_t i = 0; i < count; i += lanes) {
    const auto part = [&](std::size_t k) {
      return Floats::load_aligned(particles + k * count + i);
    };
    const Floats a = part(0), b = part(1), c = part(2), distance = part(5) + 1;
    const Floats gain = 2.0F / (a * a + b * b + c * c + 4);
    const Floats tx = distance * evidence.centre[0] + part(3);
    const Floats ty = distance * evidence.centre[1] + part(4), tz = distance * evidence.centre[2];
    Floats sum(0.0F);
    for (std::size_t n = 0; n < evidence.point_count; ++n) {
      const WatchedPoint& p = evidence.points[n];
      const auto [px, py, pz] = p.place;
      const Floats x = b * pz - c * py, y = c * px - a * pz, z = a * py - b * px;
      const Floats inverse = 1.0F / (tz + pz + gain * (z * 2 + a * y - b * x));
      const Floats u = (tx + px + gain * (x * 2 + b * z - c * y)) * inverse;
      const Floats v = (ty + py + gain * (y * 2 + c * x - a * z)) * inverse;
      const Floats found = response(evidence, p, u * p.across[0] + v * p.across[1] + p.across[2],
                                    u * p.down[0] + v * p.down[1] + p.down[2]);
      sum += xsimd::select(inverse > Floats(0), found, Floats(hopeless));
    }
    sum = xsimd::select(sum > Floats(hopeless), sum, Floats(hopeless));  // NaN too
    sum.store_aligned(fits + i);
    best = xsimd::max(best, sum);
  }
  const float most = xsimd::reduce_max(best);
  Floats counted(0.0F);
  for (std::size_t i = 0; i < count; i += lanes) {
    const Floats fit = Floats::load_aligned(fits + i) - most;
    fit.store_aligned(fits + i);
    const auto possible = fit > Floats(hopeless / 2);
    total += xsimd::select(possible, fit, Floats(0));
    counted += xsimd::select(possible, Floats(1), Floats(0));
  }
  return xsimd::reduce_add(total) / xsimd::reduce_add(counted);
}

Spread temper(float share, const float* particles, std::size_t count, float* fits) {
  Floats total(0.0F), sums[6]{}, products[21]{};
  for (std::size_t i = 0; i < count; i += lanes) {
    const Floats weight =
        xsimd::exp(xsimd::max(Floats::load_aligned(fits + i) * share, Floats(-30)));
    weight.store_aligned(fits + i);
    total += weight;
    for (std::size_t k = 0; k < 6; ++k) {
      sums[k] += weight * Floats::load_aligned(particles + k * count + i);
    }
  }
  const float inverse = 1 / xsimd::reduce_add(total);
  Spread spread;
  for (std::size_t k = 0; k < 6; ++k) spread.mean[k] = xsimd::reduce_add(sums[k]) * inverse;
  for (std::size_t i = 0; i < count; i += lanes) {
    const Floats weight = Floats::load_aligned(fits + i) * inverse;
    weight.store_aligned(fits + i);
    Floats gaps[6];
    for (std::size_t k = 0, at = 0; k < 6; ++k) {
      gaps[k] = Floats::load_aligned(particles + k * count + i) - spread.mean[k];
      for (std::size_t j = 0; j <= k; ++j) products[at++] += weight * gaps[k] * gaps[j];
    }
  }
  for (std::size_t k = 0, at = 0; k < 6; ++k) {
    for (std::size_t j = 0; j <= k; ++j) {
      spread.covariance[6 * k + j] = spread.covariance[6 * j + k] =
          xsimd::reduce_add(products[at++]);
    }
  }
  return spread;
}

void shake(const Shake& by, float* particles, std::size_t count) {
  for (std::size_t i = 0; i < count; i += lanes) {
    for (std::size_t k = 0; k < 6; ++k) {
      Floats value = Floats::load_aligned(particles + k * count + i) * by.keep + by.shift[k];
      for (std::size_t j = 0; j < 6; ++j) {
        value += Floats::load_unaligned(by.noise[j] + i) * by.root[6 * k + j];
      }
      value.store_aligned(particles + k * count + i);
    }
  }
}

}  // namespace

template <>
const ImageParticleKernels& ImageParticleKernels::on<simd::target>() {
  static constexpr ImageParticleKernels table{facsfast::weigh, facsfast::temper, facsfast::shake};
  return table;
}

}  // namespace facsfast
