#include "hmm/emissions.hpp"

#include <algorithm>
#include <numeric>

namespace facsfast::hmm {

Emissions::Emissions(const Hmm::Tables& model, std::size_t capacity)
    : packed(capacity * model.layout.packed_stride + padded<double>(1)),
      rows(2 * capacity * model.layout.stride),
      shares(packed.size()),
      tops(padded<double>(capacity)),
      scratch(model.components->scratch_size()) {}

void Emissions::evaluate(const Hmm::Tables& model, const double* observations, std::size_t frames) {
  model.components->log_densities(observations, frames, packed.data(), scratch.data());
}

void Emissions::mix_scaled(const Hmm::Tables& model, std::size_t frames) {
  active<HmmMixtureKernels>().mix_scaled(model.layout, packed.data(), frames, rows.data(),
                                         shares.data(), tops.data());
}

void Emissions::mix_wide(const Hmm::Tables& model, std::size_t frames, std::size_t first) {
  const std::size_t at = first * model.layout.packed_stride;
  active<HmmMixtureKernels>().mix_wide(model.layout, &packed[at], frames,
                                       &rows[2 * first * model.layout.stride], &shares[at]);
}

double Emissions::removed(std::size_t frames, std::size_t first) const {
  return std::reduce(&tops[first], &tops[first] + frames);
}

bool Emissions::underflow(const Hmm::Tables& model, std::size_t frames) const {
  const auto vanishes = [](double logarithm) { return logarithm < -1075; };
  for (std::size_t t = 0; t < frames; ++t) {
    const double* row = &packed[t * model.layout.packed_stride];
    if (std::all_of(row, row + model.layout.states * model.layout.mixtures, vanishes)) return true;
  }
  return false;
}

}  // namespace facsfast::hmm
