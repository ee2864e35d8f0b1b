// A Markov chain as the lattice kernels take it, with states in the vector lanes.
//
// A plain row is `stride` doubles, one per state and then padding. A wide row is a plain row of
// mantissas and one of exponents (wide_doubles.hpp). All rows are aligned.
#pragma once

#include <cstddef>
#include <cstdint>

namespace facsfast {

struct HmmChain {
  // States share a list of sources in groups of this many, which is whole vectors on every target.
  static constexpr std::size_t group = 8;

  std::size_t states, stride;
  const double* start;        // one row
  const double* transitions;  // a row per state
  const double* arrivals;     // a plain row: the first frame at which each state is possible

  // For each group, states + 1 numbers: how many states can move into it, and then which.
  const std::uint16_t* sources;
};

}  // namespace facsfast
