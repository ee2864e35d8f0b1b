// Hidden Markov models with Gaussian-mixture emissions (report, 7.1 and 7.2):
//
//     p(x[0..T)) = sum over paths q of start[q0] b[q0](x0) prod_t transitions[q(t-1)][qt] b[qt](xt)
//     b[s](x)    = sum over m of weights[s][m] N(x; means[s][m], covariance[s][m])
//
// Where it must, each state's probability carries its own exponent, so no path is lost to
// underflow, however unlikely it is for a while. Logarithms are natural.
//
// Observations are frames x features, and lie within +-1e50. `lengths` cuts them into independent
// sequences of at least one frame; an empty `lengths` means one sequence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace facsfast {

struct HmmParameters {
  std::size_t states = 0, mixtures = 0, features = 0;  // at most 1024, 1024; product at most 2^26
  std::vector<double> start;                           // states; sums to 1 within 1e-5
  std::vector<double> transitions;                     // from x to; rows sum to 1
  std::vector<double> weights;                         // states x mixtures; rows sum to 1
  std::vector<double> means;                           // states x mixtures x features; +-1e50
  std::vector<double> variances;                       // as means; from 1e-120 to 1e120

  // For full covariances L L', in place of `variances`: states x mixtures lower triangular L, each
  // features x features, with a diagonal from 1e-60 to 1e60.
  std::vector<double> factors{};
};

// What is expected of the hidden path, given the observations. With w the probability that a
// component gave a frame, and d the frame less that component's mean:
struct HmmStatistics {
  double log_likelihood = 0;
  std::vector<double> start, transitions;  // counts, shaped as the parameters
  std::vector<double> counts;              // the sum of w, as weights
  std::vector<double> offsets;             // the sum of w d, as means
  std::vector<double> squares;             // of w d^2, as variances, or of w d d', as factors
  bool underflows = false;  // whether some frame's density is 0 in float64 for every component
};

// Which parameter groups a Baum-Welch step changes.
struct HmmUpdates {
  bool start = true, transitions = true, weights = true, means = true, variances = true;
};

struct HmmReestimate {
  HmmParameters parameters;
  double log_likelihood = 0;           // under the model before the step
  std::vector<std::size_t> unvisited;  // states left as they were for want of data
};

class Hmm {
 public:
  explicit Hmm(HmmParameters parameters);
  const HmmParameters& parameters() const;

  // The log-likelihood of all sequences, and of each if `per_sequence` is not empty.
  double score(std::span<const double> observations, std::span<const std::size_t> lengths = {},
               std::span<double> per_sequence = {}) const;

  // Writes P(state | the whole sequence), frames x states, and returns the log-likelihood.
  // Probabilities under 1e-30 may come out as 0.
  double posteriors(std::span<const double> observations, std::span<const std::size_t> lengths,
                    std::span<double> probabilities) const;

  // Writes the likeliest path, a state per frame, and returns log p(path, observations). Of equal
  // paths it takes the lowest last state and then, going back, the highest predecessors.
  double viterbi(std::span<const double> observations, std::span<const std::size_t> lengths,
                 std::span<std::int64_t> path) const;

  // The expectation half of a Baum-Welch step.
  HmmStatistics expect(std::span<const double> observations,
                       std::span<const std::size_t> lengths) const;

  // One Baum-Welch step, for diagonal covariances. Zeros stay zero, and what has no data keeps its
  // value. New variances are at least `variance_floor`, which has a value per feature.
  HmmReestimate reestimate(std::span<const double> observations,
                           std::span<const std::size_t> lengths,
                           std::span<const double> variance_floor, HmmUpdates updates = {}) const;

  struct Tables;

 private:
  friend class HmmFilter;
  std::shared_ptr<const Tables> tables_;
};

// The forward pass, a frame at a time. It allocates only when it is made, and keeps the model's
// tables alive. A call that throws leaves it as it was.
class HmmFilter {
 public:
  explicit HmmFilter(const Hmm& model);
  HmmFilter(HmmFilter&&) noexcept;
  HmmFilter& operator=(HmmFilter&&) noexcept;
  ~HmmFilter();

  void reset();

  // P(state | the frames so far), valid until the next step(). `fraction`, in (0, 1], is this
  // frame's share of a model step: the transitions into it are (1 - fraction) I + fraction A, and
  // its emission log-likelihood is multiplied by `fraction`.
  std::span<const double> step(std::span<const double> observation, double fraction = 1);

  // Of the frames so far; 0 before the first.
  double log_likelihood() const;

  // P(state at the frame last stepped | the frames so far and k >= 0 later ones), valid until the
  // next smoothed(). The filter does not advance. later_observations: k x features; fractions: k.
  std::span<const double> smoothed(std::span<const double> later_observations,
                                   std::span<const double> fractions);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace facsfast
