// Each state's density at the frames of one block.
#pragma once

#include <cstddef>

#include "hmm/tables.hpp"

namespace facsfast::hmm {

// An exponent for each frame, or for each state and frame.
enum class Arithmetic { scaled, wide };

// Scratch for up to `capacity` frames, in the rows of kernels/hmm_mixture.hpp.
struct Emissions {
  Emissions(const Hmm::Tables& model, std::size_t capacity);

  // Fills `packed` with the components' logarithms.
  void evaluate(const Hmm::Tables& model, const double* observations, std::size_t frames);

  // From `packed`, both fill `rows` and `shares`, and the first also `tops`.
  void mix_scaled(const Hmm::Tables& model, std::size_t frames);
  void mix_wide(const Hmm::Tables& model, std::size_t frames, std::size_t first = 0);

  // After mix_scaled(), the exponent that it took out of some frames.
  double removed(std::size_t frames, std::size_t first = 0) const;

  // Whether, in `packed`, every component's density at some frame is 0 as a float64.
  bool underflow(const Hmm::Tables& model, std::size_t frames) const;

  AlignedVector<double> packed, rows, shares, tops, scratch;
};

}  // namespace facsfast::hmm
