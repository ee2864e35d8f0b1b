#include "kernels/gabor_separable.hpp"

#include "kernels/gabor_strips.hpp"
#include "kernels/load_once.hpp"

namespace facsfast::gabor {
namespace {

// Columns filtered at once: as many as leave every running sum in a register.
constexpr bool has_32_registers =
    simd::target == InstructionSet::avx512 || simd::target == InstructionSet::neon;
constexpr std::size_t vertical_block = has_32_registers ? 2 : 1;
constexpr std::size_t horizontal_block = has_32_registers ? 4 : 2;

// Calls body<size>(start) over [0, count): blocks of Size, then single columns.
template <std::size_t Size, class Body>
[[gnu::always_inline]] inline void for_each_block(std::size_t count, const Body& body) {
  std::size_t start = 0;
  for (; start + Size <= count; start += Size) body.template operator()<Size>(start);
  for (; start < count; ++start) body.template operator()<1>(start);
}

void stage(const SeparablePlan& plan, const Tile& tile, const Reach& columns, float* staged) {
  const PixelReader read(tile);
  const std::ptrdiff_t top = signed_size(tile.rows.first * tile.layout.stride);
  const std::size_t slots = plan.slots;
  for (std::size_t slot = 0; slot < slots; slot += lanes) {
    const float* rows[lanes];
    for (std::size_t i = 0; i < lanes; ++i) {
      const std::size_t row = mirrored(top + plan.slot_rows[slot + i], tile.layout.rows);
      rows[i] = tile.frame.image + row * tile.layout.columns + columns.first;
    }
    simd::for_each_batch<float>(columns.count, [&](std::size_t x, std::size_t count) {
      Floats square[lanes];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < lanes; ++i) square[i] = read(rows[i] + x, count);
      simd::transpose(square);
#pragma GCC unroll 16
      for (std::size_t i = 0; i < lanes; ++i) {
        square[i].store_aligned(staged + (x + i) * slots + slot);
      }
    });
  }
}

// One wavelength on one strip. The vertical pass leaves a real plane, from the envelope, and then
// a complex plane for each pair. Real taps are even and imaginary ones odd, so both passes add or
// subtract the two sides first and multiply half as often.
class Strip {
 public:
  Strip(const SeparablePlan& plan, const SeparableScale& scale, const Tile& tile,
        const SeparableScratch& scratch, std::size_t row, std::size_t first_staged)
      : plan_(plan),
        scale_(scale),
        tile_(tile),
        scratch_(scratch),
        row_(row),
        reach_(tile.columns, tile.layout.stride, scale.radius, tile.layout.columns),
        staged_(scratch.staged + (reach_.first - first_staged) * plan.slots + row) {}

  void filter() const {
    const std::size_t orientations = tile_.layout.orientations, pairs = orientations / 2;
    const float* taps = scale_.vertical;
    std::size_t done = 0;
    do {
      const std::size_t count = std::min(pairs_per_group, pairs - done);
      vertical_pass<pairs_per_group>(taps, count);
      if (done == 0) horizontal_pass<Kind::first>(0, plane(0));
      for (std::size_t i = 1; i <= count; ++i) {
        if (2 * (done + i) == orientations) {
          horizontal_pass<Kind::upright>(done + i, plane(i));
        } else {
          horizontal_pass<Kind::pair>(done + i, plane(i));
        }
      }
      done += count;
      taps += (scale_.radius + 1) * filters_per_group;
    } while (done < pairs);
  }

 private:
  // Orientation 0 has a real vertical factor, and the one at a right angle a real horizontal one.
  enum class Kind { first, upright, pair };

  float* plane(std::size_t index) const {
    return scratch_.planes + (index == 0 ? 0 : 2 * index - 1) * reach_.length * lanes;
  }

  template <std::size_t Pairs>
  [[gnu::noinline]] void vertical_pass(const float* taps, std::size_t pairs) const {
    if constexpr (Pairs > 0) {
      if (pairs < Pairs) return vertical_pass<Pairs - 1>(taps, pairs);
    }
    constexpr std::size_t filters = 1 + 2 * Pairs;
    const std::size_t slots = plan_.slots, margin = reach_.first - reach_.start;
    const std::size_t* tap_slots = plan_.tap_slots;
    const std::ptrdiff_t radius = signed_size(scale_.radius);
    const float* staged = staged_;
    float* planes[Pairs + 1];
    for (std::size_t i = 0; i <= Pairs; ++i) planes[i] = plane(i);
    const auto cell = [&](std::size_t filter, std::size_t x) {
      return filter == 0 ? planes[0] + x * lanes
                         : planes[(filter + 1) / 2] + (2 * x + (filter + 1) % 2) * lanes;
    };

    for_each_block<vertical_block>(reach_.count, [&]<std::size_t Size>(std::size_t x) {
      const auto pixels = [&](std::size_t i, std::ptrdiff_t t) {
        return simd::load_once(staged + (x + i) * slots + tap_slots[t]);
      };
      Floats sums[Size][filters];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Size; ++i) {
#pragma GCC unroll 9
        for (std::size_t f = 0; f < filters; ++f) sums[i][f] = pixels(i, 0) * taps[f];
      }
      const float* tap = taps;
      for (std::ptrdiff_t t = 1; t <= radius; ++t) {
        tap += filters_per_group;
        Floats even[Size], odd[Size];
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Size; ++i) {
          const Floats below = pixels(i, t), above = pixels(i, -t);
          even[i] = below + above, odd[i] = below - above;
        }
#pragma GCC unroll 36
        for (std::size_t k = 0; k < filters * Size; ++k) {
          const std::size_t f = k / Size, i = k % Size;
          const Floats sides = f > 0 && f % 2 == 0 ? odd[i] : even[i];
          sums[i][f] = xsimd::fma(sides, Floats(tap[f]), sums[i][f]);
        }
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Size; ++i) {
#pragma GCC unroll 9
        for (std::size_t f = 0; f < filters; ++f) sums[i][f].store_aligned(cell(f, margin + x + i));
      }
    });

    for_each_reflection(reach_, tile_.layout.columns, [&](std::size_t x, std::size_t source) {
#pragma GCC unroll 9
      for (std::size_t f = 0; f < filters; ++f) {
        Floats::load_aligned(cell(f, source)).store_aligned(cell(f, x));
      }
    });
  }

  template <Kind Which>
  [[gnu::noinline]] void horizontal_pass(std::size_t orientation, const float* values) const {
    constexpr std::size_t parts = Which == Kind::first ? 1 : 2, pitch = parts * lanes;
    const std::size_t radius = scale_.radius, step = tile_.layout.stride * pitch;
    const float* taps = scale_.horizontal + orientation * (radius + 1) * 3;
    const Floats mean(scale_.mean_responses[orientation]);
    float* blur = scratch_.blur;
    float* own = scratch_.amplitudes;
    float* partner = own + tile_.columns.count * lanes;

    for_each_block<horizontal_block>(tile_.columns.count, [&]<std::size_t Size>(std::size_t x) {
      const float* right = values + x * step + radius * pitch;
      const float* left = right;
      const float* tap = taps;
      // Each part of the plane under the real and the imaginary taps. A real plane has no second
      // part, and its place in `cosine` takes the blur.
      Floats cosine[Size][2], sine[Size][2];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Size; ++i) {
        const Floats centre = Floats::load_aligned(right + i * step);
        cosine[i][0] = centre * tap[0];
        cosine[i][1] = Which == Kind::first
                           ? centre * tap[2]
                           : Floats::load_aligned(right + i * step + lanes) * tap[0];
        sine[i][0] = sine[i][1] = Floats(0);
      }
      for (std::size_t t = 1; t <= radius; ++t) {
        right += pitch, left -= pitch, tap += 3;
#pragma GCC unroll 8
        for (std::size_t k = 0; k < Size * parts; ++k) {
          const std::size_t i = k / parts, part = k % parts;
          const Floats after = simd::load_once(right + i * step + part * lanes);
          const Floats before = simd::load_once(left + i * step + part * lanes);
          cosine[i][part] = xsimd::fma(after + before, Floats(tap[0]), cosine[i][part]);
          if constexpr (Which != Kind::upright) {
            sine[i][part] = xsimd::fma(after - before, Floats(tap[1]), sine[i][part]);
          }
          if constexpr (Which == Kind::first) {
            cosine[i][1] = xsimd::fma(after + before, Floats(tap[2]), cosine[i][1]);
          }
        }
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Size; ++i) {
        const std::size_t at = (x + i) * lanes;
        if constexpr (Which == Kind::first) cosine[i][1].store_aligned(blur + at);
        const Floats real = xsimd::fnma(mean, Floats::load_aligned(blur + at), cosine[i][0]);
        if constexpr (Which == Kind::pair) {
          amplitude(real - sine[i][1], cosine[i][1] + sine[i][0]).store_aligned(own + at);
          amplitude(real + sine[i][1], cosine[i][1] - sine[i][0]).store_aligned(partner + at);
        } else {
          amplitude(real, Which == Kind::first ? sine[i][0] : cosine[i][1]).store_aligned(own + at);
        }
      }
    });

    write_strip(own, lanes, tile_, row_, scale_.scale, orientation);
    if constexpr (Which == Kind::pair) {
      write_strip(partner, lanes, tile_, row_, scale_.scale,
                  tile_.layout.orientations - orientation);
    }
  }

  const SeparablePlan& plan_;
  const SeparableScale& scale_;
  const Tile& tile_;
  const SeparableScratch& scratch_;
  std::size_t row_;
  Reach reach_;
  const float* staged_;
};

void filter(const SeparablePlan& plan, const Tile& tile, const SeparableScratch& scratch) {
  const Reach columns(tile.columns, tile.layout.stride, plan.radius, tile.layout.columns);
  stage(plan, tile, columns, scratch.staged);
  for (std::size_t i = 0; i < plan.scale_count; ++i) {
    for (std::size_t row = 0; row < tile.rows.count; row += lanes) {
      Strip(plan, plan.scales[i], tile, scratch, row, columns.first).filter();
    }
  }
}

}  // namespace

template <>
const SeparableKernels& SeparableKernels::on<simd::target>() {
  static constexpr SeparableKernels table{gabor::filter};
  return table;
}

}  // namespace facsfast::gabor
