// Pattern completion by a linear product of experts, which is a factor analyser (report, 9.8):
//
//     x = mean + loadings z + noise,  z ~ N(0, I),  noise ~ N(0, diag(variances))
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "facsfast/aligned.hpp"

namespace facsfast {

class PackedCholesky;

class FactorAnalyser {
 public:
  static constexpr std::size_t most_factors = 256;

  // `loadings` is values x factors. All are finite, and the variances positive.
  FactorAnalyser(std::span<const float> mean, std::span<const float> loadings,
                 std::span<const float> variances);

  std::size_t size() const { return mean_.size(); }

 private:
  friend class PatternCompleter;
  std::size_t factors_, width_;
  std::vector<float> mean_, deviations_;
  AlignedVector<float> whitened_;  // loadings / deviations, in rows of width_
  AlignedVector<float> products_;  // of all those rows with themselves, width_ x width_
};

// Runs a FactorAnalyser, which must outlive it, on one thread and without allocating.
class PatternCompleter {
 public:
  explicit PatternCompleter(const FactorAnalyser& model);
  PatternCompleter(PatternCompleter&&) noexcept;
  PatternCompleter& operator=(PatternCompleter&&) noexcept;
  ~PatternCompleter();

  // Replaces each value that `hidden` marks by its mean given the others, which must be finite.
  void complete(std::span<float> values, std::span<const std::uint8_t> hidden);

 private:
  void factorize(bool from_hidden);

  const FactorAnalyser* model_;
  std::unique_ptr<PackedCholesky> precision_;
  std::vector<std::uint32_t> rows_;  // the visible, then the hidden
  AlignedVector<float> weights_, products_, factors_;
  AlignedVector<double> solution_;
};

}  // namespace facsfast
