// Single passes over a set of samples.
#include <algorithm>

#include "facsfast/svm_kernel.hpp"
#include "kernels/finite.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "svm/kernel_block.hpp"

namespace facsfast {

void copy_samples(SampleMatrix samples, std::span<const std::int64_t> indices, void* chosen) {
  const auto is_sample = [&](std::int64_t i) {
    return static_cast<std::size_t>(i) < samples.count;
  };
  require(std::ranges::all_of(indices, is_sample), "indices must be those of samples");
  const std::size_t count = indices.size(), features = samples.features;
  const RowChoice choice{samples, count, indices.data()};
  const int threads = threads_for(count, 0.1 * static_cast<double>(count * features));
  const auto runs = static_cast<std::size_t>(threads);
  samples.visit([&]<class T>(const T* data) {
    parallel_for(runs, threads, [&](std::size_t run, std::size_t) {
      for (std::size_t i = count * run / runs; i < count * (run + 1) / runs; ++i) {
        std::copy_n(data + choice[i] * features, features, static_cast<T*>(chosen) + i * features);
      }
    });
  });
}

bool all_finite(SampleMatrix samples) {
  return samples.visit([&]<class T>(const T* data) {
    return of_type<T>(active<FiniteKernels>())(data, samples.count * samples.features);
  });
}

void feature_moments(SampleMatrix samples, std::span<double> means, std::span<double> variances) {
  require(samples.count > 0, "samples must not be empty");
  require_size(means.size(), samples.features, "means");
  require_size(variances.size(), samples.features, "variances");
  constexpr std::size_t width = 4096;
  const std::size_t features = samples.features, strips = (features + width - 1) / width;
  const int threads = threads_for(strips, 0.15 * static_cast<double>(samples.count * features));
  samples.visit([&]<class T>(const T* data) {
    parallel_for(strips, threads, [&](std::size_t strip, std::size_t) {
      const std::size_t first = strip * width;
      of_type<T>(active<SvmRowKernels>())
          .moments(data + first, samples.count, features, std::min(width, features - first),
                   &means[first], &variances[first]);
    });
  });
}

}  // namespace facsfast
