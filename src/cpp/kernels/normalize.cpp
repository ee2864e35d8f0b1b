#include "kernels/normalize.hpp"

#include "kernels/simd.hpp"

namespace facsfast {
namespace {

using simd::Floats;

Moments moments(const float* values, std::size_t size, Line line) {
  // Blocks keep the float32 sums short; two passes avoid cancellation.
  const auto mean_of = [&](const auto& term) {
    constexpr std::size_t block = 4096;
    double total = 0;
    for (std::size_t first = 0; first < size; first += block) {
      Floats sum(0.0F);
      const std::size_t length = size - first < block ? size - first : block;
      simd::for_each_batch<float>(length, [&](std::size_t start, std::size_t count) {
        const Floats batch = simd::load_first(values + first + start, count);
        const Floats terms = term((batch - line.origin) * line.slope + line.offset);
        const auto used = Floats::batch_bool_type::from_mask((std::uint64_t{1} << count) - 1);
        sum += xsimd::select(used, terms, Floats(0.0F));
      });
      total += xsimd::reduce_add(sum);
    }
    return total / static_cast<double>(size);
  };
  const double mean = mean_of([](Floats t) { return t; });
  const auto centre = static_cast<float>(mean);
  return {mean, mean_of([&](Floats t) { return (t - centre) * (t - centre); })};
}

void logistic(const float* values, std::size_t size, Line line, bool subtract, float* out) {
  const Floats limit(30.0F);  // keeps exp clear of overflow and subnormals
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    const Floats t =
        (simd::load_first(values + start, count) - line.origin) * line.slope + line.offset;
    const Floats level = 255.0F / (1.0F + xsimd::exp(xsimd::clip(-t, -limit, limit)));
    simd::store_first(subtract ? simd::load_first(out + start, count) - level : level, out + start,
                      count);
  });
}

void square_root(float* values, std::size_t size, float gain) {
  simd::for_each_batch<float>(size, [&](std::size_t start, std::size_t count) {
    simd::store_first(xsimd::sqrt(simd::load_first(values + start, count)) * gain, values + start,
                      count);
  });
}

}  // namespace

template <>
const NormalizeKernels& NormalizeKernels::on<simd::target>() {
  static constexpr NormalizeKernels table{facsfast::moments, facsfast::logistic,
                                          facsfast::square_root};
  return table;
}

}  // namespace facsfast
