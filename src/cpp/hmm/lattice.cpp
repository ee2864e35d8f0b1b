#include "hmm/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "kernels/hmm_scaled.hpp"

namespace facsfast::hmm {

double log_likelihood(HmmLatticeKernels::Total total, double removed) {
  return std::log(total.sum) + (total.exponent + removed) * std::numbers::ln2;
}

Lattice::Lattice(const Hmm::Tables& model, std::size_t capacity, bool reversed)
    : ahead_(reversed ? model.reversed : model.onward),
      behind_(reversed ? model.onward : model.reversed),
      kernels_(active<HmmLatticeKernels>()),
      predicted_((capacity + 1) * row_size()),
      filtered_((capacity + 1) * row_size()),
      shares_(model.layout.stride) {}

double Lattice::forward(std::size_t time, const double* previous, const double* emissions,
                        std::size_t frames, std::size_t first) {
  double* predicted = &predicted_[first * row_size()];
  if (wide_) {
    return kernels_.forward(ahead_.chain(ahead_.wide), previous, emissions, frames, predicted,
                            filtered(first));
  }
  return active<HmmScaledKernels>().forward(ahead_.chain(ahead_.plain), time, previous, emissions,
                                            frames, predicted, filtered(first));
}

double Lattice::log_likelihood(std::size_t row, double removed) {
  const double* last = filtered(row);
  if (wide_) {
    return hmm::log_likelihood(
        kernels_.probabilities(ahead_.chain(ahead_.wide), last, shares_.data()), removed);
  }
  const double sum = std::accumulate(last, last + ahead_.states, 0.0);
  if (sum < HmmScaledKernels::least_sum) return std::numeric_limits<double>::quiet_NaN();
  return hmm::log_likelihood({sum, 0}, removed);
}

bool Lattice::outweighs_losses(std::size_t row, double removed) {
  return wide_ || log_likelihood(row, removed) > -850 * std::numbers::ln2;
}

AlignedVector<double> Lattice::widened(std::size_t row) {
  AlignedVector<double> wide(filtered(row), filtered(row) + row_size());
  if (wide_) return wide;
  // A scaled row stays under 2^44, and widen() takes up to 2^23.
  constexpr int shift = 24;
  for (std::size_t i = 0; i < ahead_.states; ++i) shares_[i] = std::ldexp(wide[i], -shift);
  kernels_.widen(shares_.data(), 1, shares_.size(), 1, wide.data());
  for (std::size_t i = 0; i < ahead_.states; ++i) wide[shares_.size() + i] += shift;
  return wide;
}

void Lattice::backward(std::size_t frames, bool ends, double* posteriors, double* counts) {
  const auto pass = wide_ ? kernels_.backward : active<HmmScaledKernels>().backward;
  pass(behind_.chain(wide_ ? behind_.wide : behind_.plain), filtered_.data(), frames, ends,
       predicted_.data(), posteriors, counts);
}

void Lattice::carry(std::size_t frames) {
  std::copy_n(predicted_.data(), row_size(), &predicted_[frames * row_size()]);
}

}  // namespace facsfast::hmm
