// A checked model, laid out for the kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "facsfast/aligned.hpp"
#include "facsfast/hmm.hpp"
#include "hmm/components.hpp"
#include "kernels/hmm_lattice.hpp"
#include "kernels/hmm_mixture.hpp"

namespace facsfast {

struct Hmm::Tables {
  explicit Tables(HmmParameters given);

  // Start and transition rows in one of the forms that the lattice kernels take.
  struct Rows {
    AlignedVector<double> start, transitions;
  };

  // The chain in one direction of time.
  struct Direction {
    Direction(const HmmParameters& parameters, bool reversed);
    HmmChain chain(const Rows& rows) const {
      return {states,          plain.start.size(), rows.start.data(), rows.transitions.data(),
              arrivals.data(), sources.data()};
    }

    std::size_t states;
    Rows plain, wide;
    AlignedVector<double> arrivals;
    std::vector<std::uint16_t> sources;
  };

  HmmParameters parameters;
  MixtureLayout layout;
  std::unique_ptr<const hmm::Components> components;
  Direction onward;
  Direction reversed;  // a start of ones, and the transpose
  Rows logarithms;     // of onward.plain, in base 2
};

}  // namespace facsfast
