#include "kernels/resample.hpp"

#include "kernels/bilinear.hpp"
#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
constexpr std::size_t lanes = Floats::size;
alignas(64) constexpr float lane_numbers[16]{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

Floats load_pixels(const std::uint8_t* pixels) { return simd::load_bytes(pixels); }
Floats load_pixels(const float* pixels) { return Floats::load_unaligned(pixels); }

// `count` independent sums side by side, which hides the latency of each.
template <std::size_t count, class T, class Load>
void blend_vectors(const T* const* rows, const float* weights, std::size_t taps, const Load& load,
                   float* out) {
  Floats sums[count]{};
  for (std::size_t tap = 0; tap < taps; ++tap) {
    for (std::size_t i = 0; i < count; ++i) sums[i] += load(rows[tap], i * lanes) * weights[tap];
  }
  for (std::size_t i = 0; i < count; ++i) sums[i].store_unaligned(out + i * lanes);
}

template <class T>
void blend_rows(const T* first, RowRun run, std::ptrdiff_t centre, Triangle filter, float* out) {
  const T* rows[2 * Triangle::largest_radius + 1];
  float weights[2 * Triangle::largest_radius + 1];
  const float slope = filter.gain / filter.half_width;
  std::size_t taps = 0;
  for (std::ptrdiff_t k = -filter.radius; k <= filter.radius; ++k, ++taps) {
    const std::ptrdiff_t row = centre + k;
    rows[taps] = first + (row < 0 ? 0 : row >= run.rows ? run.rows - 1 : row) * run.row_stride;
    weights[taps] = filter.gain - slope * static_cast<float>(k < 0 ? -k : k);
  }
  if (run.step != 1 || run.size < lanes) {
    for (std::size_t start = 0; start < run.size; start += lanes) {
      const auto strided = [&](const T* row, std::size_t) {
        alignas(Floats) float values[lanes]{};
        for (std::size_t i = 0; i < lanes && start + i < run.size; ++i) {
          values[i] = static_cast<float>(row[static_cast<std::ptrdiff_t>(start + i) * run.step]);
        }
        return Floats::load_aligned(values);
      };
      blend_vectors<1>(rows, weights, taps, strided, out + start);
    }
    return;
  }
  // The last group steps back to end with the row, so that nothing beyond it is read.
  const auto sweep = [&]<std::size_t count>() {
    for (std::size_t next = 0; next < run.size; next += count * lanes) {
      const std::size_t start = next + count * lanes <= run.size ? next : run.size - count * lanes;
      const auto load = [&](const T* row, std::size_t at) { return load_pixels(row + start + at); };
      blend_vectors<count>(rows, weights, taps, load, out + start);
    }
  };
  run.size >= 4 * lanes ? sweep.template operator()<4>() : sweep.template operator()<1>();
}

void mix_channels(const float* __restrict run, std::size_t size, std::ptrdiff_t step,
                  std::ptrdiff_t channel_step, const float* weights, float* __restrict out) {
  const float a = weights[0], b = weights[1], c = weights[2];
  const auto mix = [&](std::ptrdiff_t pixel, std::ptrdiff_t channel) {
    for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(size); ++i) {
      out[i] = a * run[i * pixel] + b * run[i * pixel + channel] + c * run[i * pixel + 2 * channel];
    }
  };
  // Constant steps let the compiler use shuffles for the common layouts.
  if (step == 3 && channel_step == 1) return mix(3, 1);
  if (step == 3 && channel_step == 0) return mix(3, 0);
  mix(step, channel_step);
}

void smooth_line(const float* line, std::size_t size, std::size_t spacing, Triangle filter,
                 float* __restrict dense, float* __restrict out) {
  const std::size_t reach = (size - 1) * spacing + 1;
  const float slope = filter.gain / filter.half_width;
  for (std::size_t start = 0; start < reach; start += 2 * lanes) {
    const float* centre = line + start;
    const auto at = [&](std::ptrdiff_t k, std::size_t half) {
      return Floats::load_unaligned(centre + k + half * lanes);
    };
    Floats weight(filter.gain);
    Floats first = at(0, 0) * weight, second = at(0, 1) * weight;
    for (std::ptrdiff_t k = 1; k <= filter.radius; ++k) {
      weight -= slope;
      first += (at(-k, 0) + at(k, 0)) * weight;
      second += (at(-k, 1) + at(k, 1)) * weight;
    }
    first.store_unaligned((spacing == 1 ? out : dense) + start);
    if (start + lanes < reach) second.store_unaligned((spacing == 1 ? out : dense) + start + lanes);
  }
  if (spacing == 2) {  // a constant step, which the compiler turns into shuffles
    for (std::size_t i = 0; i < size; ++i) out[i] = dense[2 * i];
  } else if (spacing > 2) {
    for (std::size_t i = 0; i < size; ++i) out[i] = dense[i * spacing];
  }
}

void sample(const Region& region, const float* xs, const float* ys, std::size_t size, float* out) {
  const Region r = region;
  const Floats zero(0.0F), right(static_cast<float>(r.columns - 1)),
      bottom(static_cast<float>(r.rows - 1));
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    const Floats x =
        xsimd::clip(simd::load_first(xs + start, count) * r.x_scale + r.x_offset, zero, right);
    const Floats y =
        xsimd::clip(simd::load_first(ys + start, count) * r.y_scale + r.y_offset, zero, bottom);
    simd::store_first(simd::bilinear(r.values, r.stride, x, y), out + start, count);
  });
}

Interval extent(const float* values, std::size_t size) {
  Floats low(values[0]), high(values[0]);
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    const Floats batch = simd::load_first(values + start, count, values[0]);
    low = xsimd::min(low, batch);
    high = xsimd::max(high, batch);
  });
  return {xsimd::reduce_min(low), xsimd::reduce_max(high)};
}

void ramp(float start, float across, float down, std::size_t rows, std::size_t columns,
          float* out) {
  const Floats numbers = Floats::load_aligned(lane_numbers);
  for (std::size_t row = 0; row < rows; ++row, out += columns) {
    const float first = start + static_cast<float>(row) * down;
    simd::for_each_batch<float>(columns, [&](std::size_t column, std::size_t count) {
      simd::store_first((numbers + static_cast<float>(column)) * across + first, out + column,
                        count);
    });
  }
}

void enlarge(const float* nodes, std::size_t node_columns, std::size_t spacing, std::size_t rows,
             std::size_t columns, float* line, float* out) {
  const float step = 1 / static_cast<float>(spacing);
  const Floats numbers = Floats::load_aligned(lane_numbers) * step;
  const auto widen = [&](const float* from, float* to) {
    // Each store runs past its cell, and the next one overwrites the excess.
    for (std::size_t node = 0; node + 1 < node_columns; ++node) {
      for (std::size_t k = 0; k < spacing; k += lanes) {
        const Floats share = numbers + static_cast<float>(k) * step;
        (share * (from[node + 1] - from[node]) + from[node])
            .store_unaligned(to + node * spacing + k);
      }
    }
  };
  float* upper = line;
  float* lower = line + node_columns * spacing + lanes;
  widen(nodes, lower);
  for (std::size_t row = 0; row < rows; ++row, out += columns) {
    if (row % spacing == 0) {
      float* const spent = upper;
      upper = lower;
      lower = spent;
      widen(nodes + (row / spacing + 1) * node_columns, lower);
    }
    const float down = static_cast<float>(row % spacing) * step;
    simd::for_each_batch<float>(columns, [&](std::size_t start, std::size_t count) {
      const Floats above = Floats::load_unaligned(upper + start);
      simd::store_first(above + (Floats::load_unaligned(lower + start) - above) * down, out + start,
                        count);
    });
  }
}

template <std::size_t share>
void mix_row(const float* __restrict first, const float* __restrict second,
             const float* __restrict third, std::size_t size, const float* __restrict mix,
             float* __restrict out) {
  for (std::size_t i = 0; i < size / share; ++i) {
    for (std::size_t k = 0; k < share; ++k) {
      for (std::size_t c = 0; c < 3; ++c) {
        const float* m = mix + 4 * c;
        out[3 * (i * share + k) + c] =
            m[0] * first[i * share + k] + (m[1] * second[i] + m[2] * third[i] + m[3]);
      }
    }
  }
}

void mix_planes(const float* first, const float* second, const float* third, std::size_t side,
                bool halved, const float* mix, float* out) {
  for (std::size_t row = 0; row < side; ++row) {
    const std::size_t shared = halved ? row / 2 * (side / 2) : row * side;
    (halved ? mix_row<2> : mix_row<1>)(first + row * side, second + shared, third + shared, side,
                                       mix, out + 3 * row * side);
  }
}

}  // namespace

template <>
const ResampleKernels& ResampleKernels::on<simd::target>() {
  static constexpr ResampleKernels table{
      blend_rows<std::uint8_t>, blend_rows<float>, facsfast::mix_channels,
      facsfast::smooth_line,    facsfast::sample,  facsfast::extent,
      facsfast::ramp,           facsfast::enlarge, facsfast::mix_planes};
  return table;
}

}  // namespace facsfast
