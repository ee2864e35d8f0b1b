#include "kernels/particles.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;
using simd::Ints;
using Bits = simd::Batch<std::uint32_t>;
constexpr std::size_t lanes = Floats::size;
constexpr float hopeless = 1e30F;  // the cost of a particle with a point behind the camera

struct Offsets {
  Floats part[6];
  Floats& operator[](std::size_t k) { return part[k]; }
  const Floats& operator[](std::size_t k) const { return part[k]; }
};

// start + L x, or start + L^T x, for a lower triangular L.
template <bool Transposed>
[[gnu::always_inline]] inline Offsets add_product(Offsets start, const float* lower,
                                                  const Offsets& x) {
#pragma GCC unroll 6
  for (std::size_t i = 0; i < 6; ++i) {
#pragma GCC unroll 6
    for (std::size_t j = 0; j <= i; ++j) {
      start[Transposed ? j : i] += lower[6 * i + j] * x[Transposed ? i : j];
    }
  }
  return start;
}

[[gnu::always_inline]] inline Ints indices_from(std::size_t first) {
  alignas(64) static constexpr std::int32_t lane[]{0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
  return Ints::load_aligned(lane) + static_cast<std::int32_t>(first);
}

// -2 log x within 1e-4 of itself, for normal x.
[[gnu::always_inline]] inline Floats minus_twice_log(Floats x) {
  // x = 2^exponent (1 + t), with 1 + t in [sqrt(1/2), sqrt(2)).
  const Ints bits = xsimd::bitwise_cast<std::int32_t>(x), exponent = (bits - 0x3f3504f3) >> 23;
  const Floats t = xsimd::bitwise_cast<float>(bits - (exponent << 23)) - 1.0F, square = t * t;
  const Floats series = (t * 0.9988822F - 1.9999342F) +
                        square * ((t * 0.5422118F - 0.6726495F) + square * -0.3544295F);
  return t * series - 1.3862944F * xsimd::to_float(exponent);
}

// values[lane[i]] in lane i. xsimd takes five instructions for AVX2's one.
[[gnu::always_inline]] inline Floats permuted(Floats values, Bits lane) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  return _mm256_permutevar8x32_ps(values, lane);
#else
  return xsimd::swizzle(values, lane);
#endif
}

// Two standard normal values for each particle, from a hash of its index (Box and Muller).
[[gnu::always_inline]] inline void draw_normals(Ints index, std::uint32_t key, Floats& a,
                                                Floats& b) {
  Bits bits = xsimd::bitwise_cast<std::uint32_t>(index) * Bits(0x9e3779b9U) + Bits(key);
  bits = (bits ^ (bits >> 16)) * Bits(0x85ebca6bU);  // MurmurHash3's finaliser
  bits = (bits ^ (bits >> 13)) * Bits(0xc2b2ae35U);
  bits = bits ^ (bits >> 16);
  const auto as_float = [](Bits value) {
    return xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(value));
  };
  // 20 bits choose the radius, 11 an angle in a half circle, and one the half.
  const Floats uniform = (as_float(bits >> 12) + 0.5F) * 0x1p-20F;
  const Floats radius =
      xsimd::sqrt(minus_twice_log(uniform)) ^ xsimd::bitwise_cast<float>(bits << 31);
  const Floats x = (as_float((bits >> 1) & Bits(2047U)) - 1023.5F) * (3.14159265F / 2048);
  const Floats z = x * x;  // Taylor series, within 2e-4
  a = radius * x * (1.0F + z * (-1.0F / 6 + z * (1.0F / 120 - z * (1.0F / 5040))));
  b = radius * (1.0F + z * (-0.5F + z * (1.0F / 24 + z * (-1.0F / 720 + z * (1.0F / 40320)))));
}

// Ancestors ascend, so a vector's usually lie within two vectors, and a shuffle beats a gather.
[[gnu::always_inline]] inline Offsets parents_of(const ParticleArrays& arrays, std::size_t first) {
  const Ints ancestors = Ints::load_aligned(arrays.ancestors + first);
  const std::int32_t lowest = arrays.ancestors[first];
  const Bits places = xsimd::bitwise_cast<std::uint32_t>(ancestors - lowest);
  Offsets parents;
  if (lanes < 8 || xsimd::any(places >= Bits(2 * lanes))) {
    for (std::size_t k = 0; k < 6; ++k) {
      parents[k] = Floats::gather(arrays.parents + k * arrays.stride, ancestors);
    }
    return parents;
  }
  const auto in_first = xsimd::batch_bool_cast<float>(places < Bits(lanes));
  const Bits lane = places & Bits(lanes - 1);
  for (std::size_t k = 0; k < 6; ++k) {
    const float* window = arrays.parents + k * arrays.stride + lowest;
    parents[k] = xsimd::select(in_first, permuted(Floats::load_unaligned(window), lane),
                               permuted(Floats::load_unaligned(window + lanes), lane));
  }
  return parents;
}

// Draws children, and leaves in `weights` the cost -log(diffusion density / proposal density).
// Two vectors share their noise, with opposite signs, which halves its price and steadies the mean.
void draw(const ParticleStep& step, const ParticleArrays& arrays, std::size_t first,
          std::size_t end) {
  const Offsets zero{};
  Offsets normal;
  for (std::size_t k = 0; k < 3; ++k) {
    draw_normals(indices_from(first), step.keys[k], normal[2 * k], normal[2 * k + 1]);
  }
  Offsets noise = add_product<true>(zero, step.proposal, normal);
  Floats luck(0.0F);
  for (const Floats& part : normal.part) luck += part * part;
#pragma GCC unroll 2
  for (std::size_t half = 0; half < 2; ++half, first += lanes) {
    if (first >= end) break;
    Offsets predicted = parents_of(arrays, first), move;
    for (std::size_t k = 0; k < 6; ++k) {
      predicted[k] += step.prediction[k];
      move[k] = half == 0 ? step.pull[k] + noise[k] : step.pull[k] - noise[k];
    }
    for (std::size_t j = 0; j < 6; ++j) {
      for (std::size_t k = 0; k < 6; ++k) move[k] -= step.gain[6 * k + j] * predicted[j];
    }
    const Offsets diffused = add_product<false>(zero, step.prior, move);
    Floats cost = -luck;
    for (std::size_t k = 0; k < 6; ++k) {
      cost += diffused[k] * diffused[k];
      (predicted[k] + move[k]).store_aligned(arrays.children + k * arrays.stride + first);
    }
    (0.5F * cost).store_aligned(arrays.weights + first);
  }
}

// The squared reprojection error over 2 sigma^2. It is exact, but worked out from each point's
// displacement from the anchor, which loses nothing to cancellation.
Floats reprojection_cost(const ParticleStep& step, const float* offsets, std::size_t stride) {
  const auto part = [&](std::size_t k) { return Floats::load_aligned(offsets + k * stride); };
  const Floats x = part(0), y = part(1), z = part(2), recession = part(5);
  const Floats k = 2.0F / (4.0F + x * x + y * y + z * z);
  // R - I for the quaternion (1, x / 2, y / 2, z / 2), beside the change of translation.
  const Floats m[3][4]{{-k * (y * y + z * z), k * (x * y - 2.0F * z), k * (x * z + 2.0F * y),
                        recession * step.centre[0] + part(3)},
                       {k * (x * y + 2.0F * z), -k * (x * x + z * z), k * (y * z - 2.0F * x),
                        recession * step.centre[1] + part(4)},
                       {k * (x * z - 2.0F * y), k * (y * z + 2.0F * x), -k * (x * x + y * y),
                        recession * step.centre[2]}};
  Floats squares_u(0.0F), squares_v(0.0F), nearest(1.0F);
  for (std::size_t i = 0; i < step.point_count; ++i) {
    const AnchoredPoint& p = step.points[i];
    const auto shift = [&](const Floats* row) {
      return row[3] + row[0] * p.x + row[1] * p.y + row[2] * p.z;
    };
    const Floats away = shift(m[2]), depth = away + p.depth, inverse = 1.0F / depth;
    const Floats du = (shift(m[0]) - away * p.u) * inverse + p.du;
    const Floats dv = (shift(m[1]) - away * p.v) * (inverse * step.aspect) + p.dv;
    squares_u += du * du;
    squares_v += dv * dv;
    nearest = xsimd::min(nearest, depth);
  }
  const Floats cost = (squares_u + squares_v) * step.inverse_noise * (0.5F * step.inverse_noise);
  return xsimd::select(nearest > 0.0F, cost, Floats(hopeless));
}

WeightedSums propagate(const ParticleStep& step, const ParticleArrays& arrays, std::size_t first,
                       std::size_t end) {
  const auto exists = [&](std::size_t i) {
    return xsimd::batch_bool_cast<float>(indices_from(i) < Ints(static_cast<std::int32_t>(end)));
  };
  for (std::size_t i = first; i < end; i += 2 * lanes) draw(step, arrays, i, end);
  Floats least(hopeless);
  for (std::size_t i = first; i < end; i += lanes) {
    Floats cost = Floats::load_aligned(arrays.weights + i) +
                  reprojection_cost(step, arrays.children + i, arrays.stride);
    cost = xsimd::select(exists(i) & (xsimd::abs(cost) < hopeless), cost, Floats(hopeless));
    cost.store_aligned(arrays.weights + i);
    least = xsimd::min(least, cost);
  }
  WeightedSums sums{xsimd::reduce_min(least), 0, {}};
  Floats total(0.0F);
  Offsets moments;
  for (Floats& moment : moments.part) moment = Floats(0.0F);
  for (std::size_t i = first; i < end; i += lanes) {
    // The floor keeps products clear of subnormals.
    const Floats exponent =
        xsimd::max(sums.least_cost - Floats::load_aligned(arrays.weights + i), Floats(-50.0F));
    const Floats weight = xsimd::select(exists(i), xsimd::exp(exponent), Floats(0.0F));
    weight.store_aligned(arrays.weights + i);
    total += weight;
    for (std::size_t k = 0; k < 6; ++k) {
      moments[k] += weight * Floats::load_aligned(arrays.children + k * arrays.stride + i);
    }
  }
  sums.weight = xsimd::reduce_add(total);
  for (std::size_t k = 0; k < 6; ++k) sums.offset[k] = xsimd::reduce_add(moments[k]);
  return sums;
}

// Lane i becomes combine(lane 0, ..., lane i), for a `combine` that 0 leaves unchanged.
template <std::size_t Shift = 1, class Batch, class Combine>
[[gnu::always_inline]] inline Batch running(Batch values, const Combine& combine) {
  if constexpr (Shift == lanes) {
    return values;
  } else {
    const Batch earlier = [&]<std::size_t... lane>(std::index_sequence<lane...>) {
      const Floats bits = xsimd::bitwise_cast<float>(values), zero(0.0F);
      return xsimd::bitwise_cast<typename Batch::value_type>(
          Floats(__builtin_shufflevector(zero.data, bits.data, (lanes + lane - Shift)...)));
    }(std::make_index_sequence<lanes>{});
    return running<2 * Shift>(combine(values, earlier), combine);
  }
}

template <class Batch>
[[gnu::always_inline]] inline Batch last_lane(Batch values) {
  return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
    const Floats bits = xsimd::bitwise_cast<float>(values);
    return xsimd::bitwise_cast<typename Batch::value_type>(
        Floats(__builtin_shufflevector(bits.data, bits.data, (0 * lane + lanes - 1)...)));
  }(std::make_index_sequence<lanes>{});
}

// Each parent marks where its children begin; a childless one is overwritten by the next. That
// needs no branch on the weights, which could not be predicted.
void resample(const Brood& brood, const float* weights, std::int32_t* ancestors) {
  const std::size_t parents = brood.end_parent - brood.first_parent;
  const auto children = static_cast<std::int32_t>(brood.children);
  alignas(Ints) std::int32_t starts[ParticleKernels::chunk_size];
  Floats before(0.0F);
  for (std::size_t i = 0; i < parents; i += lanes) {
    const Floats weight = Floats::load_aligned(weights + brood.first_parent + i);
    const Floats through = running(weight, [](Floats a, Floats b) { return a + b; });
    const Floats place = (before + (through - weight)) * brood.density + brood.phase;
    xsimd::clip(xsimd::to_int(place), Ints(0), Ints(children)).store_aligned(starts + i);
    before += last_lane(through);
  }
  __builtin_memset(ancestors, 0, brood.children * sizeof *ancestors);
  std::int32_t beyond = 0;
  for (std::size_t i = 0; i < parents; ++i) {
    *(starts[i] < children ? ancestors + starts[i] : &beyond) =
        static_cast<std::int32_t>(brood.first_parent + i);
  }
  Ints latest(static_cast<std::int32_t>(brood.first_parent));
  const auto later = [](Ints a, Ints b) { return xsimd::max(a, b); };
  simd::for_each_batch<std::int32_t>(brood.children, [&](std::size_t start, std::size_t count) {
    const Ints marks = running(simd::load_first(ancestors + start, count), later);
    simd::store_first(later(marks, latest), ancestors + start, count);
    latest = later(latest, last_lane(marks));
  });
}

}  // namespace

template <>
const ParticleKernels& ParticleKernels::on<simd::target>() {
  static constexpr ParticleKernels table{facsfast::propagate, facsfast::resample};
  return table;
}

}  // namespace facsfast
