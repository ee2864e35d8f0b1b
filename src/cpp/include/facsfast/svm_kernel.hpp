// Kernel values between rows of samples, for SVM training and for machines held in float64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace facsfast {

// A view of contiguous rows of float32 or float64.
struct SampleMatrix {
  const void* data = nullptr;
  bool single = false;  // float32
  std::size_t count = 0, features = 0;

  // Calls body with the data as const float* or const double*.
  template <class Body>
  auto visit(const Body& body) const {
    return single ? body(static_cast<const float*>(data)) : body(static_cast<const double*>(data));
  }

  SampleMatrix rows(std::size_t first, std::size_t size) const {
    const auto start = [&](const auto* values) -> const void* { return values + first * features; };
    return {visit(start), single, size, features};
  }
};

// With d = |x - v|.
enum class KernelForm {
  linear,             // x . v
  polynomial,         // (gamma x . v + constant)^degree
  sigmoid,            // tanh(gamma x . v + constant)
  gaussian,           // exp(-gamma d^2)
  inverse_quadratic,  // constant / (constant + d^2)
  distance,           // -gamma d^2. At gamma = 1/2 it trains as x . v does, blind to any offset.
  precomputed,        // a sample's features are its kernel values
};

struct KernelFunction {
  KernelForm form = KernelForm::linear;
  double gamma = 1, constant = 0;
  int degree = 3;

  // Lets long sums over float32 samples run in float32, 256 terms at a time. A squared distance
  // is summed from differences, so it keeps about seven digits whatever the offset or scales.
  bool allow_single = false;

  // With allow_single, the standard deviation that the error of a Gaussian's value may have. Large
  // blocks then use 16-bit integers, if those are fine enough.
  double tolerance = 0;

  bool of_distance() const {
    return form == KernelForm::gaussian || form == KernelForm::inverse_quadratic ||
           form == KernelForm::distance;
  }
};

// matrix: count x count. Throws std::overflow_error if a value is not finite in float32.
void kernel_matrix(const KernelFunction& kernel, SampleMatrix samples, std::span<double> matrix);

// chosen: indices x features, of the samples' type. Threads share the cost of its fresh pages.
void copy_samples(SampleMatrix samples, std::span<const std::int64_t> indices, void* chosen);

bool all_finite(SampleMatrix samples);

// Of each feature. NaN or infinity among the samples makes that feature's variance not finite.
void feature_moments(SampleMatrix samples, std::span<double> means, std::span<double> variances);

}  // namespace facsfast
