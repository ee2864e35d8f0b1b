#include "hmm/tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "runtime/checks.hpp"

namespace facsfast {
namespace {

using Rows = Hmm::Tables::Rows;

void require_distributions(std::span<const double> values, std::size_t rows, std::size_t columns,
                           const char* name) {
  require_size(values.size(), rows * columns, name);
  require_finite(values, name);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto row = values.subspan(i * columns, columns);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    if (std::ranges::min(row) >= 0 && std::abs(sum - 1) <= 1e-5) continue;
    throw std::invalid_argument(std::string(name) + " must be non-negative and sum to 1" +
                                (rows > 1 ? " in row " + std::to_string(i) : ""));
  }
}

HmmParameters checked(HmmParameters given) {
  const std::size_t states = given.states, mixtures = given.mixtures;
  require(states >= 1 && states <= 1024, "the number of states must be from 1 to 1024");
  require(mixtures >= 1 && mixtures <= 1024, "the number of mixtures must be from 1 to 1024");
  require(given.features >= 1 && given.features <= (std::size_t{1} << 26U) / (states * mixtures),
          "states x mixtures x features must be from 1 to 2^26");
  require_distributions(given.start, 1, states, "start");
  require_distributions(given.transitions, states, states, "transitions");
  require_distributions(given.weights, states, mixtures, "weights");
  return given;
}

Rows plain_rows(const HmmParameters& parameters, bool reversed) {
  const std::size_t states = parameters.states, stride = padded<double>(states);
  Rows rows{AlignedVector<double>(stride), AlignedVector<double>(states * stride)};
  for (std::size_t i = 0; i < states; ++i) {
    rows.start[i] = reversed ? 1 : parameters.start[i];
    for (std::size_t j = 0; j < states; ++j) {
      rows.transitions[reversed ? j * stride + i : i * stride + j] =
          parameters.transitions[i * states + j];
    }
  }
  return rows;
}

Rows widened(const Rows& plain) {
  const std::size_t stride = plain.start.size();
  const auto widen = [&](const AlignedVector<double>& rows) {
    AlignedVector<double> wide(2 * rows.size());
    active<HmmLatticeKernels>().widen(rows.data(), rows.size() / stride, stride, 1, wide.data());
    return wide;
  };
  return {widen(plain.start), widen(plain.transitions)};
}

Rows logarithms_of(Rows rows) {
  for (double& value : rows.start) value = std::log2(value);
  for (double& value : rows.transitions) value = std::log2(value);
  return rows;
}

}  // namespace

Hmm::Tables::Tables(HmmParameters given)
    : parameters(checked(std::move(given))),
      layout{parameters.states, parameters.mixtures, padded<double>(parameters.states),
             padded<double>(parameters.states * parameters.mixtures)},
      components(parameters),
      plain(plain_rows(parameters, false)),
      wide(widened(plain)),
      logarithms(logarithms_of(plain)),
      plain_reversed(plain_rows(parameters, true)),
      wide_reversed(widened(plain_reversed)) {}

Hmm::Hmm(HmmParameters parameters) : tables_(std::make_shared<Tables>(std::move(parameters))) {}

const HmmParameters& Hmm::parameters() const { return tables_->parameters; }

namespace hmm {

Emissions::Emissions(const Hmm::Tables& model, std::size_t capacity, bool keep_shares)
    : packed(capacity * model.layout.packed_stride + padded<double>(1)),
      wide(2 * capacity * model.layout.stride),
      shares(keep_shares ? capacity * model.layout.mixtures * model.layout.stride : 0) {}

void Emissions::compute(const Hmm::Tables& model, const double* observations, std::size_t frames) {
  model.components.log_densities(observations, frames, packed.data());
  active<HmmMixtureKernels>().mix(model.layout, packed.data(), frames, wide.data(),
                                  shares.empty() ? nullptr : shares.data());
}

}  // namespace hmm
}  // namespace facsfast
