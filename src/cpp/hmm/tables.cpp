#include "hmm/tables.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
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
  require_size(given.means.size(), states * mixtures * given.features, "means");
  hmm::require_values(given.means, "means");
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

// A breadth-first search from the start.
AlignedVector<double> arrivals_of(const Rows& plain, std::size_t states) {
  const std::size_t stride = plain.start.size();
  constexpr double never = std::numeric_limits<double>::infinity();
  AlignedVector<double> arrivals(stride, never);
  std::vector<std::size_t> reached;
  reached.reserve(states);
  const auto enter = [&](const double* probabilities, double time) {
    for (std::size_t j = 0; j < states; ++j) {
      if (probabilities[j] == 0 || arrivals[j] != never) continue;
      arrivals[j] = time;
      reached.push_back(j);
    }
  };
  enter(plain.start.data(), 0);
  for (std::size_t i = 0; i < reached.size() && reached.size() < states; ++i) {
    enter(&plain.transitions[reached[i] * stride], arrivals[reached[i]] + 1);
  }
  return arrivals;
}

// A state always counts as its own source, since the streaming filter blends in the identity.
std::vector<std::uint16_t> sources_of(const Rows& plain, std::size_t states) {
  constexpr std::size_t size = HmmChain::group;
  const std::size_t stride = plain.start.size();
  std::vector<std::uint16_t> sources(stride / size * (states + 1));
  for (std::size_t block = 0; block < stride / size; ++block) {
    std::uint16_t* list = &sources[block * (states + 1)];
    for (std::size_t i = 0; i < states; ++i) {
      const double* moves = &plain.transitions[i * stride + block * size];
      if (i / size == block || *std::max_element(moves, moves + size) > 0) {
        list[++list[0]] = static_cast<std::uint16_t>(i);
      }
    }
  }
  return sources;
}

}  // namespace

Hmm::Tables::Direction::Direction(const HmmParameters& parameters, bool reversed)
    : states(parameters.states),
      plain(plain_rows(parameters, reversed)),
      wide(widened(plain)),
      arrivals(arrivals_of(plain, states)),
      sources(sources_of(plain, states)) {}

Hmm::Tables::Tables(HmmParameters given)
    : parameters(checked(std::move(given))),
      layout{parameters.states, parameters.mixtures, padded<double>(parameters.states),
             padded<double>(parameters.states * parameters.mixtures)},
      components(parameters.factors.empty() ? hmm::diagonal_gaussians(parameters)
                                            : hmm::full_gaussians(parameters)),
      onward(parameters, false),
      reversed(parameters, true),
      logarithms(logarithms_of(onward.plain)) {}

Hmm::Hmm(HmmParameters parameters) : tables_(std::make_shared<Tables>(std::move(parameters))) {}

const HmmParameters& Hmm::parameters() const { return tables_->parameters; }

}  // namespace facsfast
