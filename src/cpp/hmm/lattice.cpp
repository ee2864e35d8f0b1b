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

void Lattice::predict(const double* previous, std::size_t frames) {
  const std::size_t first = previous != nullptr ? 0 : 1;  // nothing looks back from the first frame
  active<HmmScaledKernels>().predict(ahead_.chain(ahead_.plain),
                                     previous != nullptr ? previous : filtered(0), filtered(first),
                                     frames - first, &predicted_[first * row_size()]);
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
