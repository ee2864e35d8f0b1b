// Squared distances between long float32 samples from 16-bit integers, whose products a CPU sums
// twice as fast as floats.
//
// Each pass of a sample is centred, and rounded to the finest step at which its products fit 32
// bits. The distances are then those of the rounded samples. With steps of at most q, a Gaussian
// kernel value moves with a standard deviation of at most q sqrt(gamma / 3e).
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <vector>

#include "facsfast/svm_kernel.hpp"

namespace facsfast {

class Rounding {
 public:
  // Calls run(rounding), and run(nullptr) instead if rounding would not pay or turns out to exceed
  // the kernel's tolerance. So all of a job's values come from one method, on any number of
  // threads.
  template <class Run>
  static void attempt(const KernelFunction& kernel, SampleMatrix vectors, SampleMatrix samples,
                      const Run& run) {
    if (!pays(kernel, vectors, samples) || !Rounding(kernel, vectors).suffices(run)) run(nullptr);
  }

  // Writes one pass of a sample as SvmPanelKernels::round does.
  void round(const float* sample, const float* next, std::size_t feature, std::size_t length,
             float* rounded);

  // Squared distances come as whole numbers of this.
  double unit() const { return static_cast<double>(coarsest_step_) * coarsest_step_; }

 private:
  struct TooCoarse : std::exception {};

  Rounding(const KernelFunction& kernel, SampleMatrix vectors);
  static bool pays(const KernelFunction& kernel, SampleMatrix vectors, SampleMatrix samples);

  template <class Run>
  bool suffices(const Run& run) {
    try {
      run(this);
    } catch (const TooCoarse&) {
      return false;
    }
    return true;
  }

  std::vector<float> centre_, dither_;
  float coarsest_step_ = 0;
  std::atomic<bool> failed_ = false;  // stops the other threads' tasks too
};

}  // namespace facsfast
