#include "kernels/interpolation.hpp"

#include "kernels/border_index.hpp"
#include "kernels/grid_access.hpp"
#include "kernels/interpolants.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using Mask = Doubles::batch_bool_type;
constexpr std::size_t lanes = Doubles::size;

// Interpolates a tile, with one pixel in each lane. A Plain grid is one channel of adjacent pixels.
template <class Source, class Taps, std::size_t Axes, bool Plain = false>
class Sampler {
 public:
  Sampler(const GridReading& grid, const Interpolation& how) : grid_(grid), how_(how) {
    for (std::size_t axis = 0; axis < Axes; ++axis) steps_[axis] = static_cast<std::ptrdiff_t>(grid.strides[axis]);
  }

  [[gnu::flatten]] Sampled run(const Tile& tile) {
    simd::for_each_position(
        tile, Axes, grid_.canvas.columns, [&](const auto& positions, std::size_t pixel, std::size_t count) {
          Doubles places[Axes];
          Taps taps[Axes];
          Mask inside(true);
          for (std::size_t axis = 0; axis < Axes; ++axis) {
            places[axis] = positions(axis) + how_.margin;
            taps[axis] = Taps(places[axis]);
            inside = inside & (taps[axis].first >= 0.0) &
                     (taps[axis].first <= grid_.lengths[axis] - Taps::count);
          }
          xsimd::all(inside) ? sample_inside(taps, pixel, count) : sample_border(places, pixel, count);
        });
    return {{xsimd::reduce_min(low_), xsimd::reduce_max(high_)}, filled_};
  }

 private:
  // Blends along x, then y, then z. `state` says where to read, and `advance` moves it by a tap.
  template <std::size_t Axis = Axes - 1, class State, class Advance, class Read>
  static Doubles blend(const Taps* taps, const State& state, const Advance& advance,
                       const Read& read) {
    Doubles samples[Taps::count];
    if constexpr (Axis == 0) {
      read(state, samples);
    } else {
#pragma GCC unroll 2
      for (std::size_t tap = 0; tap < Taps::count; ++tap) {
        samples[tap] = blend<Axis - 1>(taps, advance(state, Axis, tap), advance, read);
      }
    }
    return taps[Axis].blend(samples);
  }

  std::size_t channels() const { return Plain ? 1 : grid_.channels; }

  const Source* channel(std::size_t index) const {
    return static_cast<const Source*>(grid_.data) +
           static_cast<std::ptrdiff_t>(index) * grid_.channel_stride;
  }

  Doubles scaled(Doubles value) const {
    return std::is_integral_v<Source> ? value * how_.gain : value;
  }

  void sample_inside(const Taps* taps, std::size_t pixel, std::size_t count) {
    Doubles corner(0.0);
    for (std::size_t axis = 0; axis < Axes; ++axis) corner += taps[axis].first * grid_.strides[axis];
    const simd::LaneOffsets offsets(corner);
    const auto advance = [&](const Source* values, std::size_t axis, std::size_t tap) {
      return values + static_cast<std::ptrdiff_t>(tap) * steps_[axis];
    };
    const auto at = [&](const Source* values, Doubles* samples) {
      constexpr std::size_t paired = Plain ? Taps::count / 2 * 2 : 0;
      for (std::size_t tap = 0; tap != paired; tap += 2) offsets.gather_pairs(values + tap, samples + tap);
      for (std::size_t tap = paired; tap < Taps::count; ++tap) samples[tap] = offsets.gather(advance(values, 0, tap));
      for (std::size_t tap = 0; tap < Taps::count; ++tap) samples[tap] = scaled(samples[tap]);
    };
    for (std::size_t c = 0; c < channels(); ++c) {
      write(blend(taps, channel(c), advance, at), pixel, c, count);
    }
  }

  void sample_border(const Doubles* places, std::size_t pixel, std::size_t count) {
    struct Place {
      Doubles offset;
      Mask filled;
    };
    const Mask constant(how_.border == Border::constant);
    Taps taps[Axes];
    Place steps[Axes][Taps::count];
    Mask beyond(false), finite(true);
    for (std::size_t axis = 0; axis < Axes; ++axis) {
      taps[axis] = Taps(simd::tamed(places[axis]));
      finite = finite & xsimd::isfinite(places[axis]);
      Mask missed = constant;
      for (std::size_t tap = 0; tap < Taps::count; ++tap) {
        const Doubles wanted = taps[axis].first + static_cast<double>(tap);
        const Doubles index = simd::border_index(wanted, grid_.lengths[axis], how_.border);
        steps[axis][tap] = {index * grid_.strides[axis], constant & (index != wanted)};
        missed = missed & steps[axis][tap].filled;
      }
      beyond = beyond | missed;
    }
    filled_ |= how_.border == Border::constant;

    const Doubles fill(how_.fill);
    const auto advance = [&](const Place& place, std::size_t axis, std::size_t tap) {
      return Place{place.offset + steps[axis][tap].offset, place.filled | steps[axis][tap].filled};
    };
    for (std::size_t c = 0; c < channels(); ++c) {
      const auto at = [&](const Place& row, Doubles* samples) {
#pragma GCC unroll 2
        for (std::size_t tap = 0; tap < Taps::count; ++tap) {
          const Place place = advance(row, 0, tap);
          const Doubles value = simd::LaneOffsets(place.offset).gather(channel(c));
          samples[tap] = xsimd::select(place.filled, fill, scaled(value));
        }
      };
      Doubles value = fill;
      if (!xsimd::all(beyond)) {
        value = xsimd::select(beyond, fill, blend(taps, Place{Doubles(0.0), Mask(false)}, advance, at));
      }
      write(xsimd::select(finite, value, Doubles(__builtin_nan(""))), pixel, c, count);
    }
  }

  // Comparisons, unlike min and max, treat NaN alike on every instruction set.
  void write(Doubles value, std::size_t pixel, std::size_t c, std::size_t count) {
    if constexpr (Taps::count > 2) {
      value = xsimd::select(value < how_.limits.low, Doubles(how_.limits.low), value);
      value = xsimd::select(value > how_.limits.high, Doubles(how_.limits.high), value);
    }
    low_ = xsimd::select(value < low_, value, low_);
    high_ = xsimd::select(value > high_, value, high_);
    grid_.canvas.type == SampleType::float32 ? store<float>(value, pixel, c, count)
                                             : store<double>(value, pixel, c, count);
  }

  template <class T>
  void store(Doubles value, std::size_t pixel, std::size_t c, std::size_t count) const {
    using Narrow [[gnu::vector_size(lanes * sizeof(T))]] = T;
    const Narrow narrow = __builtin_convertvector(value.data, Narrow);
    T* const out = static_cast<T*>(grid_.canvas.data) + pixel * channels() + c;
    if (channels() == 1 && count == lanes) {
      __builtin_memcpy(out, &narrow, sizeof narrow);
    } else {
      T values[lanes];
      __builtin_memcpy(values, &narrow, sizeof narrow);
#pragma GCC unroll 1
      for (std::size_t i = 0; i < count; ++i) out[i * channels()] = values[i];
    }
  }

  const GridReading grid_;
  const Interpolation how_;
  std::ptrdiff_t steps_[Axes];
  Doubles low_{no_values.low}, high_{no_values.high};
  bool filled_ = false;
};

template <class Source, class Taps>
Sampled sample(const GridReading& grid, const Interpolation& how, const Tile& tile) {
  if (grid.axes == 3) return Sampler<Source, Taps, 3>(grid, how).run(tile);
  return grid.channels == 1 && grid.strides[0] == 1 ? Sampler<Source, Taps, 2, true>(grid, how).run(tile)
                        : Sampler<Source, Taps, 2>(grid, how).run(tile);
}

Sampled sample_tile(const GridReading& grid, const Interpolation& how, const Tile& tile) {
  switch (how.interpolant) {
    case Interpolant::linear:
      return simd::with_type(grid.type, [&]<class Source>(Source) {
        return sample<Source, simd::LinearTaps>(grid, how, tile);
      });
    case Interpolant::catmull_rom:
      return simd::with_type(grid.type, [&]<class Source>(Source) {
        return sample<Source, simd::CatmullRomTaps>(grid, how, tile);
      });
    case Interpolant::spline2:
      return sample<double, simd::SplineTaps<2>>(grid, how, tile);
    case Interpolant::spline3:
      return sample<double, simd::SplineTaps<3>>(grid, how, tile);
    case Interpolant::spline4:
      return sample<double, simd::SplineTaps<4>>(grid, how, tile);
    default:
      return sample<double, simd::SplineTaps<5>>(grid, how, tile);
  }
}

}  // namespace

template <>
const InterpolationKernels& InterpolationKernels::on<simd::target>() {
  static constexpr InterpolationKernels table{sample_tile};
  return table;
}

}  // namespace facsfast
