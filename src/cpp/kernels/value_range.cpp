#include "kernels/value_range.hpp"

#include "kernels/grid_access.hpp"

namespace facsfast {
namespace {

template <class T>
ValueRange range_of(const T* values, std::size_t size) {
  using Batch = simd::Batch<T>;
  constexpr std::size_t ways = 4, width = ways * Batch::size;  // to hide the latency
  while (size > 0 && __builtin_isnan(static_cast<double>(*values))) ++values, --size;
  if (size == 0) return no_values;
  Batch lows[ways], highs[ways];
  for (std::size_t way = 0; way < ways; ++way) lows[way] = highs[way] = Batch(values[0]);
  const auto include = [&](std::size_t way, Batch batch) {
    lows[way] = xsimd::select(batch < lows[way], batch, lows[way]);
    highs[way] = xsimd::select(batch > highs[way], batch, highs[way]);
  };
  const std::size_t whole = size / width * width;
  for (std::size_t i = 0; i < whole; i += width) {
    for (std::size_t way = 0; way < ways; ++way) {
      include(way, Batch::load_unaligned(values + i + way * Batch::size));
    }
  }
  simd::for_each_batch<T>(size - whole, [&](std::size_t start, std::size_t count) {
    include(0, simd::load_first(values + whole + start, count, values[0]));
  });
  for (std::size_t way = 1; way < ways; ++way) include(0, lows[way]), include(0, highs[way]);
  // On AVX-512, xsimd 14.1's reduce_min and reduce_max pass over some lanes of bytes.
  alignas(Batch) T low[Batch::size], high[Batch::size];
  lows[0].store_aligned(low);
  highs[0].store_aligned(high);
  T least = low[0], most = high[0];
  for (std::size_t i = 1; i < Batch::size; ++i) {
    least = low[i] < least ? low[i] : least;
    most = high[i] > most ? high[i] : most;
  }
  return {static_cast<double>(least), static_cast<double>(most)};
}

ValueRange range(const void* values, SampleType type, std::size_t first, std::size_t end) {
  return simd::with_type(type, [&]<class T>(T) {
    return range_of(static_cast<const T*>(values) + first, end - first);
  });
}

}  // namespace

template <>
const ValueRangeKernels& ValueRangeKernels::on<simd::target>() {
  static constexpr ValueRangeKernels table{facsfast::range};
  return table;
}

}  // namespace facsfast
