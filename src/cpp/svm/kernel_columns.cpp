#include "svm/kernel_columns.hpp"

#include <algorithm>

#include "kernels/finite.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {

KernelColumns::KernelColumns(const KernelFunction& kernel, SampleMatrix samples, int threads)
    : kernel_(kernel),
      samples_(samples),
      threads_(threads),
      single_(sums_in_single(kernel, samples, samples)) {}

void KernelColumns::assign(std::span<const std::int64_t> members) {
  members_.assign(members.begin(), members.end());
  if (kernel_.form == KernelForm::precomputed) return;
  const RowChoice choice{samples_, members_.size(), members_.data()};
  single_ ? floats_.pack(choice, 0, samples_.features)
          : doubles_.pack(choice, 0, samples_.features);
}

void KernelColumns::swap(std::size_t a, std::size_t b) {
  std::swap(members_[a], members_[b]);
  if (kernel_.form == KernelForm::precomputed) return;
  single_ ? floats_.swap_columns(a, b) : doubles_.swap_columns(a, b);
}

bool KernelColumns::favours_batches() const {
  return kernel_.form != KernelForm::precomputed && samples_.features >= 32;
}

void KernelColumns::fill(std::span<const std::int64_t> rows, std::size_t begin, std::size_t end,
                         float* const* out) {
  values_filled_ += rows.size() * (end - begin);
  const RowChoice choice{samples_, rows.size(), rows.data()};
  if (kernel_.form == KernelForm::precomputed) {
    for (std::size_t r = 0; r < rows.size(); ++r) look_up(choice[r], begin, end, out[r]);
    return;
  }
  begin -= begin % column_unit;
  single_ ? compute(floats_, choice, begin, end, out) : compute(doubles_, choice, begin, end, out);
}

void KernelColumns::look_up(std::size_t row, std::size_t begin, std::size_t end, float* out) const {
  samples_.rows(row, 1).visit([&]<class T>(const T* values) {
    // Scattered reads would wait for the row's cache lines one by one.
    if ((end - begin) * 16 > samples_.features) {
      for (std::size_t c = 0; c < samples_.features; c += 64 / sizeof(T)) {
        __builtin_prefetch(values + c, 0, 2);
      }
    }
#pragma GCC unroll 4
    for (std::size_t c = begin; c < end; ++c) out[c] = static_cast<float>(values[members_[c]]);
  });
  require_no_overflow(active<FiniteKernels>().floats(out + begin, end - begin));
}

template <class T>
void KernelColumns::compute(const Panels<T>& panels, const RowChoice& rows, std::size_t begin,
                            std::size_t end, float* const* out) {
  // A chunk's panels stay in cache while each tile of rows passes over them.
  const std::size_t width = favours_batches() ? 128 : 1024;
  const std::size_t chunks = (end - begin + width - 1) / width;
  const double nanoseconds =
      static_cast<double>(rows.count * (end - begin)) * nanoseconds_per_value(kernel_, samples_);
  const int threads = threads_ > 1 ? threads_for(chunks, nanoseconds) : 1;
  double* scratch = sums_.reserve(static_cast<std::size_t>(threads) * rows.count * width);
  const auto& kernels = active<SvmRowKernels>();
  // Each task is a run of chunks, so that a thread reads memory in order.
  const auto tasks = static_cast<std::size_t>(threads);
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t thread) {
    double* sums = scratch + thread * rows.count * width;
    for (std::size_t chunk = chunks * task / tasks; chunk < chunks * (task + 1) / tasks; ++chunk) {
      const std::size_t first = begin + chunk * width, size = std::min(width, end - first);
      for (std::size_t feature = 0; feature < samples_.features; feature += pass_features<T>) {
        panels.add_pass(kernel_.of_distance(), rows, feature, first, first + size, sums, width);
      }
      for (std::size_t r = 0; r < rows.count; ++r) {
        require_no_overflow(kernels.apply(kernel_, sums + r * width, size) &&
                            kernels.narrow(sums + r * width, size, out[r] + first));
      }
    }
  });
}

}  // namespace facsfast
