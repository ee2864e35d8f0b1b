#include "kernels/detectors.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
using Codes = simd::Batch<std::uint32_t>;
constexpr std::size_t lanes = Floats::size;

Floats load(const float* values) { return Floats::load_unaligned(values); }

void store_codes(Floats values, std::uint32_t* out, std::size_t count) {
  simd::store_first(xsimd::bitwise_cast<std::uint32_t>(xsimd::to_int(values)), out, count);
}

// The sectors are centred on the axes, along which most edges of a face lie.
Floats direction(Floats across, Floats down) {
  constexpr float tangent = 0.41421356F;  // of half a sector
  const Floats a = across + down * tangent, b = down - across * tangent, zero(0.0F);
  return xsimd::select(a < zero, Floats(4), zero) + xsimd::select(b < zero, Floats(2), zero) +
         xsimd::select(xsimd::abs(a) < xsimd::abs(b), Floats(1), zero);
}

void encode(const float* bordered, const CodePlanes& planes, float* scratch, std::uint32_t* codes) {
  constexpr std::size_t radius = SnowWindow::surround, width = 2 * radius + 1;
  constexpr float share = 1.0F / (width * width);
  constexpr float least_variance = 0.01F;  // keeps the noise of bare skin near the middle level
  const std::size_t stride = planes.stride;
  float *sums = scratch, *squares = scratch + stride;
  for (std::size_t y = 0; y < planes.rows; ++y, bordered += stride, codes += stride) {
    for (std::size_t x = 0; x < planes.columns + 2 * radius; x += lanes) {
      Floats sum(0.0F), square(0.0F);
      for (std::size_t k = 0; k < width; ++k) {
        const Floats value = load(bordered + k * stride + x);
        sum += value;
        square += value * value;
      }
      sum.store_unaligned(sums + x);
      square.store_unaligned(squares + x);
    }
    simd::for_each_batch<float>(planes.columns, [&](std::size_t x, std::size_t count) {
      Floats mean(0.0F), square(0.0F);
      for (std::size_t k = 0; k < width; ++k) {
        mean += load(sums + x + k) * share;
        square += load(squares + x + k) * share;
      }
      const float* at = bordered + radius * stride + radius + x;
      const Floats variance = xsimd::abs(square - mean * mean) + least_variance;
      const Floats level = (load(at) - mean) / xsimd::sqrt(variance) * 2.5F + 4;
      store_codes(xsimd::clip(level, Floats(0), Floats(7)), codes + x, count);
      const Floats falling = load(at + stride + 1) - load(at - stride - 1);
      const Floats rising = load(at - stride + 1) - load(at + stride - 1);
      store_codes(direction(falling + rising + (load(at + 1) - load(at - 1)) * 2,
                            falling - rising + (load(at + stride) - load(at - stride)) * 2),
                  codes + planes.plane + x, count);
    });
  }
}

// table[code] in each lane, for a table of 8.
Floats look_up(const float* table, Codes code) {
  if constexpr (lanes >= SnowWindow::values) {
    return xsimd::swizzle(load(table), code);
  } else {
    const Codes within = code & Codes(3);
    return xsimd::select(xsimd::batch_bool_cast<float>(code == within),
                         xsimd::swizzle(load(table), within),
                         xsimd::swizzle(load(table + 4), within));
  }
}

void sum_weights(const std::uint32_t* codes, const CodePlanes& planes, const float* weights,
                 float* out) {
  constexpr std::size_t side = SnowWindow::side, together = SnowWindow::rows_together;
  for (std::size_t y = 0; y < planes.rows; y += together) {
    for (std::size_t x = 0; x < planes.columns; x += lanes) {
      Floats sums[together]{};
      const float* table = weights;
      for (std::size_t line = 0; line < 2 * side; ++line) {
        const std::uint32_t* at = codes + line / side * planes.plane +
                                  (y + line % side * SnowWindow::spacing) * planes.stride + x;
        for (std::size_t k = 0; k < side; ++k, table += SnowWindow::values) {
          for (std::size_t row = 0; row < together; ++row) {
            sums[row] += look_up(
                table, Codes::load_unaligned(at + row * planes.stride + k * SnowWindow::spacing));
          }
        }
      }
      const std::size_t count = planes.columns - x < lanes ? planes.columns - x : lanes;
      for (std::size_t row = 0; row < together && y + row < planes.rows; ++row) {
        simd::store_first(sums[row], out + (y + row) * planes.columns + x, count);
      }
    }
  }
}

void nearest_jet(const float* amplitudes, std::size_t pixels, const float* jets, std::size_t count,
                 std::size_t length, float* out) {
  constexpr std::size_t together = 8, longest = 128;
  for (std::size_t x = 0; x < pixels; x += lanes) {
    const std::size_t filled = pixels - x < lanes ? pixels - x : lanes;
    Floats own[longest], squares(1e-30F), best(0.0F);
    for (std::size_t k = 0; k < length; ++k) {
      own[k] = simd::load_first(amplitudes + k * pixels + x, filled);
      squares += own[k] * own[k];
    }
    for (std::size_t first = 0; first < count; first += together) {
      const float* rows[together];
      for (std::size_t j = 0; j < together; ++j) {
        rows[j] = jets + (first + j < count ? first + j : first) * length;
      }
      Floats products[together]{};
      for (std::size_t k = 0; k < length; ++k) {
        for (std::size_t j = 0; j < together; ++j) products[j] += own[k] * rows[j][k];
      }
      for (const Floats& product : products) best = xsimd::max(best, product);
    }
    const Floats distance = xsimd::max(2.0F - best * 2 / xsimd::sqrt(squares), Floats(0));
    simd::store_first(-xsimd::sqrt(distance), out + x, filled);
  }
}

MapMoments moments(const float* map, float gain, float x, float y, float deviation) {
  constexpr std::size_t side = MapMoments::side;
  alignas(64) float across[side];
  for (std::size_t i = 0; i < side; ++i) across[i] = static_cast<float>(i) - x;
  const float sharpness = -0.5F / (deviation * deviation);
  Floats sums[7]{};
  for (std::size_t i = 0; i < side * side; i += lanes) {
    const std::size_t row = i / side;
    const Floats dx = Floats::load_aligned(across + i % side), dy(static_cast<float>(row) - y);
    const Floats response = load(map + i);
    const Floats power = response * gain + (dx * dx + dy * dy) * sharpness;
    const Floats weight = xsimd::exp(xsimd::clip(power, Floats(-60), Floats(40)));
    const Floats terms[]{Floats(1), dx, dy, response, dx * dx, dx * dy, dy * dy};
    for (std::size_t k = 0; k < 7; ++k) sums[k] += weight * terms[k];
  }
  float m[7];
  const float inverse = 1 / xsimd::reduce_add(sums[0]);
  for (std::size_t k = 1; k < 7; ++k) m[k] = xsimd::reduce_add(sums[k]) * inverse;
  return {m[1], m[2], m[3], m[4] - m[1] * m[1], m[5] - m[1] * m[2], m[6] - m[2] * m[2]};
}

}  // namespace

template <>
const DetectorKernels& DetectorKernels::on<simd::target>() {
  static constexpr DetectorKernels table{facsfast::encode, facsfast::sum_weights,
                                         facsfast::nearest_jet, facsfast::moments};
  return table;
}

}  // namespace facsfast
