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

using Words = simd::Batch<std::uint16_t>;
constexpr std::size_t summed_run = 4 * Words::size;
constexpr std::ptrdiff_t widest_box = 257;  // bytes whose sum fits a word

// A triangle is a stack of ever wider boxes, less a share of the widest. So bytes need only
// additions, in words, of which a vector holds twice as many as floats.
void stack_boxes(const std::uint8_t* const* centre, std::size_t start, Triangle filter,
                 float* out) {
  constexpr std::size_t count = summed_run / Words::size;
  const float slope = filter.gain / filter.half_width;
  const std::ptrdiff_t radius = filter.radius;
  const auto at = [&](std::ptrdiff_t k, std::size_t i) {
    return simd::load_bytes_as_words(centre[k] + start + i * Words::size);
  };
  Words boxes[count], stacks[count];
  Floats sums[2 * count]{};
  const auto add = [&](const Words* words, float weight) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto [low, high] = simd::to_floats(words[i]);
      sums[2 * i] += low * weight;
      sums[2 * i + 1] += high * weight;
    }
  };
  for (std::size_t i = 0; i < count; ++i) stacks[i] = boxes[i] = at(0, i);
  for (std::ptrdiff_t k = 1, stacked = 1; k <= radius; ++k) {
    stacked += 2 * k + 1;
    if (stacked > widest_box) {
      add(stacks, slope);
      for (Words& stack : stacks) stack = 0;
      stacked = 2 * k + 1;
    }
    for (std::size_t i = 0; i < count; ++i) stacks[i] += boxes[i] += at(-k, i) + at(k, i);
  }
  add(stacks, slope);
  add(boxes, slope * (filter.half_width - static_cast<float>(radius + 1)));
  for (std::size_t i = 0; i < 2 * count; ++i) sums[i].store_unaligned(out + start + i * lanes);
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
  if constexpr (sizeof(T) == 1) {
    if (run.size >= summed_run && filter.radius > 1 && 2 * filter.radius < widest_box) {
      // Those that the next call is the first to read; memory is slower than the sums.
      const std::ptrdiff_t fresh = (filter.radius + 3) / 2, next = centre + filter.radius + 1;
      const std::ptrdiff_t ahead = next < 0 ? 0 : fresh < run.rows - next ? fresh : run.rows - next;
      for (std::size_t done = 0; done < run.size; done += summed_run) {
        const std::size_t start = done + summed_run <= run.size ? done : run.size - summed_run;
        for (std::ptrdiff_t k = 0; k < ahead; ++k) {
          const T* const row = first + (next + k) * run.row_stride + start;
          for (std::size_t line = 0; line < summed_run; line += 64) __builtin_prefetch(row + line);
        }
        stack_boxes(rows + filter.radius, start, filter, out);
      }
      return;
    }
  }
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

// A dot product for each output, where most of the dense sums would be thrown away.
void smooth_sparsely(const float* line, std::size_t size, std::size_t spacing, Triangle filter,
                     float* __restrict weights, float* __restrict out) {
  const auto taps = static_cast<std::size_t>(2 * filter.radius + 1), whole = taps / lanes * lanes;
  const Floats numbers = Floats::load_aligned(lane_numbers);
  for (std::size_t tap = 0; tap <= whole; tap += lanes) {
    const Floats offsets = numbers + (static_cast<float>(tap) - static_cast<float>(filter.radius));
    (filter.gain - xsimd::abs(offsets) * (filter.gain / filter.half_width))
        .store_unaligned(weights + tap);
  }
  const auto inside = numbers < static_cast<float>(taps - whole);
  for (std::size_t start = 0; start < size; start += lanes) {
    const std::size_t last = size - 1 - start;
    const auto term = [&](std::size_t i, std::size_t tap) {
      const float* const centre = line + (start + (i < last ? i : last)) * spacing;
      return Floats::load_unaligned(centre - filter.radius + tap) *
             Floats::load_unaligned(weights + tap);
    };
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      Floats sums[]{xsimd::select(inside, term(i, whole), Floats(0.0F))...};
      for (std::size_t tap = 0; tap < whole; tap += lanes) ((sums[i] += term(i, tap)), ...);
      xsimd::haddp(sums).store_unaligned(out + start);
    }(std::make_index_sequence<lanes>{});
  }
}

void smooth_line(const float* line, std::size_t size, std::size_t spacing, Triangle filter,
                 float* __restrict dense, float* __restrict out) {
  if (spacing > 2 + lanes / 16) return smooth_sparsely(line, size, spacing, filter, dense, out);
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
