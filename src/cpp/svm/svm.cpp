#include "facsfast/svm.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>

#include "kernels/finite.hpp"
#include "kernels/svm.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"
#include "svm/scratch.hpp"

namespace facsfast {
namespace {

// In the order of SvmKernelType.
constexpr std::array kernel_names{"linear", "gaussian", "polynomial", "inverse_quadratic"};

// One block of kernel values lives on the stack (32 KiB).
constexpr std::size_t block_samples = 64;
constexpr std::size_t block_vectors = 128;

// A linear machine stores outputs x features weights, which may be far more than it was given.
constexpr std::size_t most_weights = std::size_t{1} << 30U;

bool positive_float(double value) { return value >= 1e-37 && value <= 1e37; }

AlignedVector<float> padded_rows(std::span<const float> vectors, std::size_t features) {
  const std::size_t count = vectors.size() / features, stride = padded<float>(features);
  AlignedVector<float> rows;
  rows.reserve(count * stride);
  prefer_huge_pages(rows.data(), count * stride * sizeof(float));
  rows.resize(count * stride);
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(&vectors[i * features], features, &rows[i * stride]);
  }
  return rows;
}

// coefficients x vectors, summed in float64 because terms of opposite sign nearly cancel.
std::vector<float> collapse(std::span<const float> vectors, std::span<const float> coefficients,
                            std::size_t features, std::size_t outputs) {
  require(outputs <= most_weights / features, "outputs x features must be at most 2^30");
  const std::size_t count = vectors.size() / features;
  std::vector<float> weights(outputs * features);
  std::vector<double> row(features);
  for (std::size_t output = 0; output < outputs; ++output) {
    std::ranges::fill(row, 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      const double coefficient = coefficients[output * count + i];
      if (coefficient == 0) continue;
      for (std::size_t f = 0; f < features; ++f) row[f] += coefficient * vectors[i * features + f];
    }
    std::ranges::transform(row, &weights[output * features],
                           [](double weight) { return static_cast<float>(weight); });
  }
  require_finite(weights, "coefficients x vectors");
  return weights;
}

// values: samples.count x vectors.count.
void evaluate(const SvmKernel& kernel, SvmRows samples, SvmRows vectors, std::size_t features,
              float* values) {
  const auto& kernels = active<SvmKernels>();
  const std::size_t size = samples.count * vectors.count;
  const auto gamma = static_cast<float>(kernel.gamma);
  const auto constant = static_cast<float>(kernel.constant);
  std::fill_n(values, size, 0.0F);
  if (kernel.type == SvmKernelType::polynomial) {
    kernels.add_products(samples, vectors, features, values, vectors.count);
    return kernels.polynomial(values, size, gamma, constant, kernel.degree);
  }
  kernels.add_squared_distances(samples, vectors, features, values, vectors.count);
  if (kernel.type == SvmKernelType::gaussian) return kernels.gaussian(values, size, gamma);
  kernels.inverse_quadratic(values, size, constant);
}

}  // namespace

std::string_view name_of(SvmKernelType type) {
  return kernel_names.at(static_cast<std::size_t>(type));
}

SvmKernelType svm_kernel_named(std::string_view name) {
  std::string choices;
  for (std::size_t type = 0; type < kernel_names.size(); ++type) {
    if (name == kernel_names[type]) return static_cast<SvmKernelType>(type);
    choices += std::string(kernel_names[type]) + ", ";
  }
  throw std::invalid_argument("kernel must be one of " + choices + "not '" + std::string(name) +
                              "'");
}

void require_valid(const SvmKernel& kernel) {
  switch (kernel.type) {
    case SvmKernelType::linear:
      return;
    case SvmKernelType::polynomial:
      require(kernel.degree >= 1 && kernel.degree <= 32, "degree must be from 1 to 32");
      require(std::abs(kernel.constant) <= 1e37, "constant must be from -1e37 to 1e37");
      [[fallthrough]];
    case SvmKernelType::gaussian:
      return require(positive_float(kernel.gamma), "gamma must be from 1e-37 to 1e37");
    case SvmKernelType::inverse_quadratic:
      return require(positive_float(kernel.constant), "constant must be from 1e-37 to 1e37");
  }
  throw std::invalid_argument("kernel is of no known type");
}

Svm::Svm(SvmKernel kernel, std::size_t features, std::span<const float> vectors,
         std::span<const float> coefficients, std::span<const float> intercepts)
    : kernel_(kernel), features_(features), intercepts_(intercepts.begin(), intercepts.end()) {
  require_valid(kernel);
  require(features > 0 && !vectors.empty(), "vectors must not be empty");
  require(vectors.size() % features == 0, "vectors must hold whole rows of features");
  require(!intercepts.empty(), "intercepts must not be empty");
  require_size(coefficients.size(), outputs() * (vectors.size() / features), "coefficients");
  require_finite(vectors, "vectors");
  require_finite(coefficients, "coefficients");
  require_finite(intercepts, "intercepts");
  if (kernel.type == SvmKernelType::linear) {
    vectors_ = padded_rows(collapse(vectors, coefficients, features, outputs()), features);
  } else {
    vectors_ = padded_rows(vectors, features);
    coefficients_ = padded_rows(coefficients, vector_count());
  }
}

std::span<const float> Svm::vector(std::size_t index) const {
  require(index < vector_count(), "index must be below the number of vectors");
  return {&vectors_[index * padded<float>(features_)], features_};
}

std::span<const float> Svm::coefficients(std::size_t output) const {
  require(output < outputs(), "output must be below the number of outputs");
  if (coefficients_.empty()) return {};
  return {&coefficients_[output * padded<float>(vector_count())], vector_count()};
}

void Svm::decide(std::span<const float> samples, std::span<float> margins) const {
  require(samples.size() % features_ == 0, "samples must hold whole rows of features");
  const std::size_t count = samples.size() / features_;
  require_size(margins.size(), count * outputs(), "margins");
  const std::size_t blocks = (count + block_samples - 1) / block_samples;
  const double nanoseconds =
      static_cast<double>(count * vector_count()) * (1 + 0.015 * static_cast<double>(features_));
  parallel_for(blocks, threads_for(blocks, nanoseconds), [&](std::size_t block, std::size_t) {
    const std::size_t first = block * block_samples;
    decide_block(&samples[first * features_], std::min(block_samples, count - first),
                 &margins[first * outputs()]);
  });
}

void Svm::decide_block(const float* samples, std::size_t count, float* margins) const {
  // NaN and infinity always reach a linear margin, which spares it a pass over the samples.
  const auto check_samples = [&] {
    require_finite({samples, count * features_}, "X (the samples)");
  };
  if (kernel_.type != SvmKernelType::linear) check_samples();
  const auto& kernels = active<SvmKernels>();
  const SvmRows rows{samples, count, features_};
  const std::size_t total = vector_count(), stride = padded<float>(features_);
  for (std::size_t s = 0; s < count; ++s) std::ranges::copy(intercepts_, margins + s * outputs());
  for (std::size_t first = 0; first < total; first += block_vectors) {
    const SvmRows vectors{&vectors_[first * stride], std::min(block_vectors, total - first),
                          stride};
    if (kernel_.type == SvmKernelType::linear) {
      kernels.add_products(rows, vectors, features_, margins + first, outputs());
      continue;
    }
    alignas(widest_vector_bytes) std::array<float, block_samples * block_vectors> values;
    evaluate(kernel_, rows, vectors, features_, values.data());
    kernels.add_products({values.data(), count, vectors.count},
                         {&coefficients_[first], outputs(), padded<float>(total)}, vectors.count,
                         margins, outputs());
  }
  if (active<FiniteKernels>().floats(margins, count * outputs())) return;
  check_samples();
  throw std::invalid_argument("X (the samples) is too large: a margin overflows float32");
}

}  // namespace facsfast
