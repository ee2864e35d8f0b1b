#include "svm/kernel_block.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

namespace facsfast {

void require_no_overflow(bool finite) {
  if (!finite) throw std::overflow_error("a kernel value overflows or is NaN");
}

bool sums_in_single(const KernelFunction& kernel, SampleMatrix rows, SampleMatrix columns) {
  // With fewer features, the kernel function costs as much as the sum.
  constexpr std::size_t least_features = 64;
  return kernel.allow_single && kernel.of_distance() && rows.single && columns.single &&
         rows.features >= least_features;
}

double nanoseconds_per_value(const KernelFunction& kernel, SampleMatrix samples) {
  if (kernel.form == KernelForm::precomputed) return 0.5;
  const double per_feature = sums_in_single(kernel, samples, samples) ? 0.008 : 0.016;
  return 0.5 + per_feature * static_cast<double>(samples.features);
}

double own_kernel_value(const KernelFunction& kernel, SampleMatrix samples, std::size_t index) {
  double sum = samples.rows(index, 1).visit([&](const auto* sample) -> double {
    if (kernel.form == KernelForm::precomputed) return sample[index];
    if (kernel.of_distance()) return 0;
    std::array<double, 8> sums{};
    std::size_t f = 0;
    const auto square = [&](std::size_t i) { return static_cast<double>(sample[i]) * sample[i]; };
    for (; f + sums.size() <= samples.features; f += sums.size()) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += square(f + i);
    }
    for (std::size_t i = 1; i < sums.size(); ++i) sums[0] += sums[i];
    for (; f < samples.features; ++f) sums[0] += square(f);
    return sums[0];
  });
  require_no_overflow(active<SvmRowKernels>().apply(kernel, &sum, 1));
  return sum;
}

template <class T>
void Panels<T>::pack(const RowChoice& samples, std::size_t first_feature, std::size_t length) {
  first_feature_ = first_feature;
  length_ = length;
  T* panels = values_.reserve(whole_units(samples.count) * length);
  samples.matrix.visit([&]<class Source>(const Source* data) {
    std::array<const Source*, column_unit> rows{};
    for (std::size_t first = 0; first < samples.count; first += kernels_->width) {
      const std::size_t count = std::min(kernels_->width, samples.count - first);
      for (std::size_t i = 0; i < count; ++i) {
        rows[i] = data + samples[first + i] * samples.matrix.features + first_feature;
      }
      if constexpr (std::is_same_v<Source, float>) {
        kernels_->pack_floats(rows.data(), count, length, panels + first * length);
      } else {
        kernels_->pack_doubles(rows.data(), count, length, panels + first * length);
      }
    }
  });
}

template <class T>
void Panels<T>::swap_columns(std::size_t a, std::size_t b) {
  const std::size_t width = kernels_->width;
  const auto column = [&](std::size_t c) {
    return values_.data() + (c - c % width) * length_ + c % width;
  };
  T *one = column(a), *other = column(b);
  for (std::size_t f = 0; f < length_; ++f) std::swap(one[f * width], other[f * width]);
}

template <class T>
void Panels<T>::add_pass(bool distances, const RowChoice& rows, std::size_t feature,
                         std::size_t begin, std::size_t end, double* sums, std::size_t stride,
                         bool lower) const {
  const std::size_t width = kernels_->width, features = rows.matrix.features;
  const std::size_t length = std::min(pass_features<T>, features - feature);
  const T* panels = values_.data() + begin * length_ + (feature - first_feature_) * width;
  const auto sum = distances ? kernels_->squared_distances : kernels_->products;
  rows.matrix.visit([&]<class Source>(const Source* data) {
    constexpr std::size_t tile = panel_tile_rows;
    std::array<const T*, tile> now{}, next{};
    [[maybe_unused]] std::array<std::array<T, pass_features<T>>, tile> converted;
    const auto row = [&](std::size_t r) {
      return data + rows[std::min(r, rows.count - 1)] * features + feature;
    };
    for (std::size_t first = 0; first < rows.count; first += tile) {
      const std::size_t count = std::min(tile, rows.count - first);
      for (std::size_t r = 0; r < count; ++r) {
        if constexpr (std::is_same_v<Source, T>) {
          now[r] = row(first + r);
          next[r] = row(first + tile + r);
        } else {
          std::copy_n(row(first + r), length, converted[r].begin());
          now[r] = next[r] = converted[r].data();
        }
      }
      const std::size_t columns = lower ? std::min(end, first + count) : end - begin;
      sum({now.data(),
           next.data(),
           count,
           {panels, columns, width, width * length_},
           length,
           sums + first * stride,
           stride,
           feature > 0});
    }
  });
}

template class Panels<float>;
template class Panels<double>;

const double* KernelBlock::compute(const KernelFunction& kernel, Rounding* rounding,
                                   const RowChoice& rows, const RowChoice& columns, bool lower) {
  const std::size_t stride = whole_units(columns.count), features = rows.matrix.features;
  double* values = values_.reserve(rows.count * stride);
  const auto sum = [&]<class T>(Panels<T>& panels) {
    for (std::size_t feature = 0; feature < features; feature += pass_features<T>) {
      panels.pack(columns, feature, std::min(pass_features<T>, features - feature));
      panels.add_pass(kernel.of_distance(), rows, feature, 0, columns.count, values, stride, lower);
    }
  };
  if (rounding != nullptr) {
    share_rounded(*rounding, rows, columns, lower);
  } else {
    sums_in_single(kernel, rows.matrix, columns.matrix) ? sum(floats_) : sum(doubles_);
  }
  const auto apply = active<SvmRowKernels>().apply;
  if (!lower && stride == columns.count) {
    require_no_overflow(apply(kernel, values, rows.count * stride));
    return values;
  }
  for (std::size_t r = 0; r < rows.count; ++r) {
    const std::size_t size = lower ? std::min(r + 1, columns.count) : columns.count;
    require_no_overflow(apply(kernel, values + r * stride, size));
  }
  return values;
}

}  // namespace facsfast
