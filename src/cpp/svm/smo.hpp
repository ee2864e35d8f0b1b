// One thread's solver, which keeps its memory from problem to problem.
//
// It works on signed coefficients, each between 0 and its signed cost, that sum to zero. A step
// raises one and lowers another by as much. Samples that seem settled on a bound are moved behind
// the active ones and left out of the steps, until the stopping rule is checked on all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/svm_training.hpp"
#include "kernels/svm_smo.hpp"
#include "svm/kernel_columns.hpp"
#include "svm/row_cache.hpp"

namespace facsfast {

class Smo {
 public:
  // diagonal: K(x, x) of every sample.
  Smo(const KernelFunction& kernel, SampleMatrix samples, std::span<const double> diagonal,
      const SvmSolverSettings& settings, int threads);
  Smo(const Smo&) = delete;
  Smo& operator=(const Smo&) = delete;

  SvmSolution solve(const SvmProblem& problem);
  std::size_t values_filled() const { return columns_.values_filled(); }

 private:
  struct Variable {
    double alpha, cost, sign;  // the coefficient is sign * alpha, with alpha in [0, cost]
    std::size_t member;        // its place in the problem
    bool guessed = false;      // its row was computed ahead of need, and not yet used

    bool at_cost() const { return alpha >= cost; }
    bool at_zero() const { return !at_cost() && alpha <= 0; }
    bool is_free() const { return !at_cost() && !at_zero(); }
    bool may_rise() const { return sign > 0 ? !at_cost() : !at_zero(); }
    bool may_fall() const { return sign > 0 ? !at_zero() : !at_cost(); }
  };

  struct WeightedRow {
    std::int64_t sample;
    double weight;
    const float* values = nullptr;  // if they are at hand
  };

  // smo.cpp
  void start(const SvmProblem& problem);
  std::size_t choose_faller();
  void step(std::size_t riser, std::size_t faller);
  double intercept() const;
  SmoSamples active_samples();
  void write_flags(std::size_t sample);

  // smo_shrinking.cpp
  void shrink();
  void restore_all();
  void set_active(std::size_t count);

  // smo_rows.cpp
  const float* row(std::size_t sample, std::size_t length);
  void guess_rows(std::size_t count);
  void add_rows(std::span<WeightedRow> rows, std::size_t begin, double* sums);
  std::vector<double> margins_of(const SvmProblem& problem, const SvmSolution& solution);

  const SmoKernels& kernels_ = active<SmoKernels>();
  SvmSolverSettings settings_;
  std::span<const double> all_diagonal_;
  KernelColumns columns_;
  RowCache cache_;

  std::vector<Variable> variables_;
  AlignedVector<double> residuals_, diagonal_;
  AlignedVector<double> bound_margins_;  // the part of each margin from variables at their cost
  std::vector<std::uint8_t> may_rise_, may_fall_;
  std::size_t active_ = 0;
  SmoExtremes extremes_{};
  bool restored_near_end_ = false;

  std::vector<std::size_t> batch_;
  std::size_t guesses_ = 0, good_guesses_ = 0;
  Scratch<float> passing_rows_;
};

}  // namespace facsfast
