// The forward and backward passes over all the sequences of a call.
#pragma once

#include <span>

#include "hmm/sequences.hpp"
#include "hmm/smoother.hpp"

namespace facsfast::hmm {

// How many parts the work falls into. It depends on the input alone, and each has one thread.
std::size_t parts(const Sequences& sequences);

// Returns the log-likelihood, and writes each sequence's unless `per_sequence` is empty.
double forward_backward(const Hmm::Tables& model, const Sequences& sequences, const Wanted& wanted,
                        std::span<double> per_sequence = {});

}  // namespace facsfast::hmm
