#include <algorithm>
#include <utility>
#include <vector>

#include "hmm/lattice.hpp"
#include "hmm/tables.hpp"
#include "runtime/checks.hpp"
#include "runtime/flush_subnormals.hpp"

namespace facsfast {
namespace {

constexpr std::size_t block_frames = 16;  // of later observations at a time

// The forward recursion with a fraction per step. On the reversed chain it is the backward one.
class Recursion {
 public:
  Recursion(const Hmm::Tables& model, const Hmm::Tables::Direction& direction)
      : model_(model),
        direction_(direction),
        wide_(direction.wide),
        row_(2 * model.layout.stride),
        next_(row_.size()),
        predicted_(row_.size()) {}

  void reset() {
    started_ = false;
    removed_ = 0;
  }
  bool started() const { return started_; }
  const double* row() const { return row_.data(); }
  double removed() const { return removed_; }

  void advance(const double* emissions, double fraction) {
    const auto& kernels = active<HmmLatticeKernels>();
    if (started_ && fraction != fraction_) {
      kernels.widen(direction_.plain.transitions.data(), model_.layout.states, model_.layout.stride,
                    fraction, wide_.transitions.data());
      fraction_ = fraction;
    }
    const FlushSubnormals flushed;
    removed_ += kernels.forward(direction_.chain(wide_), started_ ? row_.data() : nullptr,
                                emissions, 1, predicted_.data(), next_.data());
    row_.swap(next_);
    started_ = true;
  }

  HmmLatticeKernels::Total probabilities(AlignedVector<double>& plain) const {
    return active<HmmLatticeKernels>().probabilities(direction_.chain(wide_), row(), plain.data());
  }

 private:
  const Hmm::Tables& model_;
  const Hmm::Tables::Direction& direction_;
  Hmm::Tables::Rows wide_;  // blended for fraction_
  double fraction_ = 1, removed_ = 0;
  bool started_ = false;
  AlignedVector<double> row_, next_, predicted_;
};

}  // namespace

struct HmmFilter::State {
  explicit State(std::shared_ptr<const Hmm::Tables> tables)
      : model(std::move(tables)),
        emissions(*model, block_frames),
        forward(*model, model->onward),
        backward(*model, model->reversed),
        filtered(model->layout.stride),
        smoothed(model->layout.stride) {}

  void check(std::span<const double> observations, std::span<const double> fractions,
             const char* name) const {
    require_size(observations.size(), fractions.size() * model->parameters.features, name);
    hmm::require_values(observations, name);
    require(std::ranges::all_of(fractions, [](double f) { return f > 0 && f <= 1; }),
            "a fraction must be above 0 and at most 1");
  }

  const double* emit(const double* observations, const double* fractions, std::size_t frames) {
    const FlushSubnormals flushed;
    emissions.evaluate(*model, observations, frames);
    emissions.mix_wide(*model, frames);
    active<HmmMixtureKernels>().temper(model->layout, fractions, frames, emissions.rows.data());
    return emissions.rows.data();
  }

  std::shared_ptr<const Hmm::Tables> model;
  hmm::Emissions emissions;
  Recursion forward, backward;
  AlignedVector<double> filtered, smoothed;
  HmmLatticeKernels::Total total{};
};

HmmFilter::HmmFilter(const Hmm& model) : state_(std::make_unique<State>(model.tables_)) {}
HmmFilter::HmmFilter(HmmFilter&&) noexcept = default;
HmmFilter& HmmFilter::operator=(HmmFilter&&) noexcept = default;
HmmFilter::~HmmFilter() = default;

void HmmFilter::reset() { state_->forward.reset(); }

std::span<const double> HmmFilter::step(std::span<const double> observation, double fraction) {
  State& state = *state_;
  state.check(observation, {&fraction, 1}, "observation");
  state.forward.advance(state.emit(observation.data(), &fraction, 1), fraction);
  state.total = state.forward.probabilities(state.filtered);
  return {state.filtered.data(), state.model->layout.states};
}

double HmmFilter::log_likelihood() const {
  const Recursion& forward = state_->forward;
  return forward.started() ? hmm::log_likelihood(state_->total, forward.removed()) : 0;
}

std::span<const double> HmmFilter::smoothed(std::span<const double> later_observations,
                                            std::span<const double> fractions) {
  State& state = *state_;
  require(state.forward.started(), "the filter must take a step before it can smooth");
  state.check(later_observations, fractions, "later_observations");
  const std::size_t features = state.model->parameters.features;
  const std::size_t row = 2 * state.model->layout.stride;

  state.backward.reset();
  double onward = 1;  // the fraction of the frame after the one in hand
  for (std::size_t end = fractions.size(); end > 0;) {
    const std::size_t first = end - std::min(end, block_frames);
    const double* emissions =
        state.emit(&later_observations[first * features], &fractions[first], end - first);
    for (; end > first; --end) {
      state.backward.advance(emissions + (end - 1 - first) * row, onward);
      onward = fractions[end - 1];
    }
  }
  // With the filtered row for an emission, one more step gives alpha * beta.
  state.backward.advance(state.forward.row(), onward);
  state.backward.probabilities(state.smoothed);
  return {state.smoothed.data(), state.model->layout.states};
}

}  // namespace facsfast
