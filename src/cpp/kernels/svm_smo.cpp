#include "kernels/svm_smo.hpp"

#include "kernels/simd.hpp"
#include "kernels/svm_terms.hpp"

namespace facsfast {
namespace {

using simd::Doubles;
using simd::load_doubles;
using Mask = Doubles::batch_bool_type;
constexpr std::size_t lanes = Doubles::size;
constexpr double infinity = __builtin_inf();

// Keeps a product out of a fused multiply-add. Each step leaves two residuals equal but for
// rounding, so only libsvm's rounding leads to libsvm's next pair.
template <class Value>
Value rounded(Value product) {
#ifdef __x86_64__
  asm("" : "+v"(product));
#endif
  return product;
}

Doubles times(const float* row, double weight) {
  return rounded((load_doubles(row) * weight).data);
}

Mask flags_at(const std::uint8_t* bits, std::size_t start) {
  return Mask::from_mask((unsigned{bits[start / 8]} >> (start % 8)) & ((1U << lanes) - 1));
}

// Follows the largest of a run of vectors, and the last place at which it stood.
class Largest {
 public:
  void offer(Doubles values) {
    where_ = xsimd::select(values >= largest_, here_, where_);
    largest_ = xsimd::max(largest_, values);
    here_ += static_cast<double>(lanes);
  }
  double value() const { return xsimd::reduce_max(largest_); }
  std::size_t place() const {
    const double last = xsimd::reduce_max(xsimd::select(largest_ == value(), where_, Doubles(0.0)));
    return static_cast<std::size_t>(static_cast<std::int64_t>(last));
  }

 private:
  static constexpr double first_places[] = {0, 1, 2, 3, 4, 5, 6, 7};
  Doubles largest_{-infinity}, where_{0.0}, here_ = Doubles::load_unaligned(first_places);
};

template <class Residuals>
[[gnu::flatten]] SmoExtremes scan(const SmoSamples samples, const Residuals& residuals_at) {
  Largest highest;
  Doubles lowest(infinity);
  for (std::size_t i = 0; i < samples.count; i += lanes) {
    const Doubles residuals = residuals_at(samples.residuals + i, i);
    highest.offer(xsimd::select(flags_at(samples.may_rise, i), residuals, Doubles(-infinity)));
    lowest = xsimd::min(lowest,
                        xsimd::select(flags_at(samples.may_fall, i), residuals, Doubles(infinity)));
  }
  return {highest.value(), xsimd::reduce_min(lowest), highest.place()};
}

SmoExtremes find_extremes(const SmoSamples& samples) {
  return scan(samples, [](const double* at, std::size_t) { return Doubles::load_aligned(at); });
}

[[gnu::flatten]] SmoExtremes take_step(const SmoSamples& samples, const float* first_row,
                                       double first_change, const float* second_row,
                                       double second_change) {
  return scan(samples, [=](double* at, std::size_t i) {
    const Doubles change =
        times(first_row + i, first_change) + times(second_row + i, second_change);
    const Doubles residuals = Doubles::load_aligned(at) - change;
    residuals.store_aligned(at);
    return residuals;
  });
}

[[gnu::flatten]] std::size_t find_faller(const SmoSamples& samples, std::size_t riser,
                                         const float* riser_row) {
  const double highest = samples.residuals[riser], own = samples.diagonal[riser];
  Largest gain;
  for (std::size_t i = 0; i < samples.count; i += lanes) {
    const Doubles gap = highest - Doubles::load_aligned(samples.residuals + i);
    const Doubles curvature =
        (own + Doubles::load_aligned(samples.diagonal + i)) - 2.0 * load_doubles(riser_row + i);
    const Doubles gains =
        gap * gap / xsimd::select(curvature > 0.0, curvature, Doubles(least_curvature));
    gain.offer(
        xsimd::select(flags_at(samples.may_fall, i) & (gap > 0.0), gains, Doubles(-infinity)));
  }
  return gain.value() >= 0 ? gain.place() : samples.count;
}

[[gnu::flatten]] void add_weighted(const float* row, double weight, std::size_t size,
                                   double* sums) {
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    (Doubles::load_unaligned(sums + i) + times(row + i, weight)).store_unaligned(sums + i);
  }
  for (; i < size; ++i) sums[i] += rounded(row[i] * weight);
}

}  // namespace

template <>
const SmoKernels& SmoKernels::on<simd::target>() {
  static constexpr SmoKernels table{find_extremes, take_step, find_faller, add_weighted};
  return table;
}

}  // namespace facsfast
