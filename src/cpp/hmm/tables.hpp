// A checked model, laid out for the kernels.
#pragma once

#include "facsfast/aligned.hpp"
#include "facsfast/hmm.hpp"
#include "hmm/diagonal_gaussians.hpp"
#include "kernels/hmm_lattice.hpp"
#include "kernels/hmm_mixture.hpp"

namespace facsfast {

struct Hmm::Tables {
  explicit Tables(HmmParameters given);

  // Start and transition rows in one of the forms that the lattice kernels take.
  struct Rows {
    AlignedVector<double> start, transitions;
  };
  HmmChain chain(const Rows& rows) const {
    return {layout.states, layout.stride, rows.start.data(), rows.transitions.data()};
  }

  HmmParameters parameters;
  MixtureLayout layout;
  hmm::DiagonalGaussians components;
  Rows plain, wide, logarithms;
  Rows plain_reversed, wide_reversed;  // for going back in time: a start of ones, and the transpose
};

namespace hmm {

// Scratch for the emissions of up to `capacity` frames.
struct Emissions {
  Emissions(const Hmm::Tables& model, std::size_t capacity, bool keep_shares = false);
  void compute(const Hmm::Tables& model, const double* observations, std::size_t frames);

  AlignedVector<double> packed, wide, shares;
};

}  // namespace hmm
}  // namespace facsfast
