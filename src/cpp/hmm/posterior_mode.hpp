// The maximisation half of an EM step under conjugate priors, for one Gaussian a state.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "facsfast/hmm.hpp"

namespace facsfast::hmm {

// What shares a covariance.
enum class Pooling { none, features, states };

// Each span has one value for all, or one for each element of its parameter.
struct Priors {
  std::span<const double> start, transitions;  // Dirichlet concentrations
  std::span<const double> means;
  double means_count;
  std::span<const double> scatter;  // added to the sums of squares
  double scatter_count;
  Pooling pooling;
};

// Empty where there is no update. Covariances are shaped as the variances or the factors, or as
// one state's if all share it.
struct PosteriorMode {
  std::vector<double> start, transitions, means, covariances;
};

// Gives nothing if a state or a row of probabilities has next to no data, or a result is not
// finite.
std::optional<PosteriorMode> posterior_mode(const HmmParameters& old, const HmmStatistics& sums,
                                            const Priors& priors, HmmUpdates updates);

}  // namespace facsfast::hmm
