// One block of the lattice, and the passes over it: scaled, which may give up, or wide.
#pragma once

#include <cstddef>

#include "hmm/emissions.hpp"
#include "hmm/tables.hpp"

namespace facsfast::hmm {

// The natural logarithm of a filtered row's total, given the exponent that forward() took out.
double log_likelihood(HmmLatticeKernels::Total total, double removed);

class Lattice {
 public:
  // With `reversed`, its frames go back in time.
  Lattice(const Hmm::Tables& model, std::size_t capacity, bool reversed);

  void use(Arithmetic arithmetic) { wide_ = arithmetic == Arithmetic::wide; }

  std::size_t row_size() const { return 2 * ahead_.plain.start.size(); }
  double* filtered(std::size_t row) { return &filtered_[row * row_size()]; }

  // Fills rows from `first` on. `time` frames came before, of which `previous` is the last filtered
  // row. Returns the exponent taken out, or NaN if scaled arithmetic would lose a path.
  double forward(std::size_t time, const double* previous, const double* emissions,
                 std::size_t frames, std::size_t first = 0);

  // Of the frames up to a row, or NaN likewise.
  double log_likelihood(std::size_t row, double removed);

  // Whether a row that took a filtered one as its emission, with `removed` taken out in that step,
  // is far above what underflow had cost the filtered one.
  bool outweighs_losses(std::size_t row, double removed);

  // In place of a scaled forward(), when the filtered rows have been put back.
  void predict(const double* previous, std::size_t frames);

  // Posteriors of the first `frames` rows. Adds expected transitions (to x from, in the lattice's
  // direction) to `counts` unless null. Unless the sequence `ends`, carry() comes first.
  void backward(std::size_t frames, bool ends, double* posteriors, double* counts);

  // After backward(), keeps what it needs to go on with an earlier block of `frames`.
  void carry(std::size_t frames);

 private:
  const Hmm::Tables::Direction &ahead_, &behind_;
  const HmmLatticeKernels& kernels_;
  bool wide_ = false;
  AlignedVector<double> predicted_, filtered_, shares_;
};

}  // namespace facsfast::hmm
