// A machine for each pair of classes, in libsvm's layout: margins, votes and probabilities.
// Pairs come in the order (0, 1), (0, 2), ..., (1, 2), ...; a positive margin favours the first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "facsfast/svm_kernel.hpp"
#include "facsfast/svm_training.hpp"

namespace facsfast {

constexpr std::size_t pair_count(std::size_t classes) { return classes * (classes - 1) / 2; }

struct FittedPairs {
  std::vector<std::int32_t> support;  // the samples that are vectors, grouped by class
  std::vector<std::int32_t> counts;
  std::vector<double> coefficients, intercepts;
  std::vector<double> slopes, offsets;  // of each pair's sigmoid, if asked for
  std::vector<std::int32_t> iterations;
  bool converged = true;
};

// labels: each sample's class, or a negative value to leave it out; costs: each sample's C.
// With a seed, five folds of each pair are trained too, dealt as scikit-learn's libsvm deals them,
// and a sigmoid is fitted to their held-out margins.
FittedPairs fit_pairs(const KernelFunction& kernel, SampleMatrix samples, std::size_t classes,
                      std::span<const std::int64_t> labels, std::span<const double> costs,
                      const SvmSolverSettings& settings, std::optional<std::uint32_t> fold_seed);

// A view: nothing is copied or kept, so the arrays may change between calls.
struct OneVsOne {
  KernelFunction kernel;
  SampleMatrix vectors;                   // grouped by class; unused if precomputed
  std::span<const std::int32_t> support;  // if precomputed, each vector's column in a sample
  std::span<const std::int32_t> counts;   // vectors of each class
  std::span<const double> coefficients;   // (classes - 1) x vectors: against each other class
  std::span<const double> intercepts;     // pairs

  // Up to this many samples are decided in float64 in one pass over the vectors.
  static constexpr std::size_t few_samples = 4;

  // margins: samples x pairs. Throws std::overflow_error on NaN, infinity or overflow.
  void decide(SampleMatrix samples, std::span<double> margins) const;
};

// In these three, margins are samples x pairs.

// The first class with the most votes. A margin of zero votes for the pair's second class.
void elect_classes(std::span<const double> margins, std::size_t classes,
                   std::span<std::int64_t> winners);

// Each class's votes, plus its summed margins squeezed into (-1/3, 1/3). A margin of zero votes
// for the pair's first class.
void score_classes(std::span<const double> margins, std::size_t classes, std::span<double> scores);

// Couples the pairs' probabilities 1 / (1 + exp(slope margin + offset)) by the second method of
// Wu, Lin and Weng (2004).
void couple_probabilities(std::span<const double> margins, std::size_t classes,
                          std::span<const double> slopes, std::span<const double> offsets,
                          std::span<double> probabilities);

// That slope and offset, from held-out margins (Platt 2000; Lin, Lin and Weng 2007).
std::array<double, 2> fit_sigmoid(std::span<const double> positive_margins,
                                  std::span<const double> negative_margins);

}  // namespace facsfast
