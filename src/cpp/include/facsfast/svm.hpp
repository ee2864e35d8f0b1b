// Support vector machines with several outputs that share their vectors (report, 5.3 and 7.1):
//
//     margin[o](x) = intercepts[o] + sum over i of coefficients[o][i] * K(x, vectors[i])
//
// Evaluation only, in float32. Distances are summed from differences, so an offset common to the
// samples and the vectors costs no precision.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "facsfast/aligned.hpp"

namespace facsfast {

enum class SvmKernelType {
  linear,             // x . v
  gaussian,           // exp(-gamma |x - v|^2), gamma > 0
  polynomial,         // (gamma x . v + constant)^degree, gamma > 0, degree from 1 to 32
  inverse_quadratic,  // 1 / (constant + |x - v|^2), constant > 0
};

std::string_view name_of(SvmKernelType type);

// Throws std::invalid_argument, listing the names, for any other.
SvmKernelType svm_kernel_named(std::string_view name);

struct SvmKernel {
  SvmKernelType type = SvmKernelType::linear;
  double gamma = 1, constant = 0;
  int degree = 3;
};

// Throws std::invalid_argument if a parameter that the kernel uses is out of range.
void require_valid(const SvmKernel& kernel);

class Svm {
 public:
  // vectors: m x features; coefficients: outputs x m; intercepts: outputs. All are finite and not
  // empty. A linear machine is collapsed to one weight row per output.
  Svm(SvmKernel kernel, std::size_t features, std::span<const float> vectors,
      std::span<const float> coefficients, std::span<const float> intercepts);

  const SvmKernel& kernel() const { return kernel_; }
  std::size_t features() const { return features_; }
  std::size_t outputs() const { return intercepts_.size(); }

  // The stored form: of a linear machine, its weight rows and no coefficients.
  std::size_t vector_count() const { return vectors_.size() / padded<float>(features_); }
  std::span<const float> vector(std::size_t index) const;
  std::span<const float> coefficients(std::size_t output) const;
  std::span<const float> intercepts() const { return intercepts_; }

  // samples: n x features, finite; margins: n x outputs. A sample's margins do not depend on the
  // rest of the batch. Allocates nothing, and one sample stays on the calling thread.
  // Throws std::invalid_argument if a margin overflows float32.
  void decide(std::span<const float> samples, std::span<float> margins) const;

 private:
  void decide_block(const float* samples, std::size_t count, float* margins) const;

  SvmKernel kernel_;
  std::size_t features_;
  AlignedVector<float> vectors_, coefficients_;  // rows padded with zeros
  std::vector<float> intercepts_;
};

}  // namespace facsfast
