#include "hmm/forward_backward.hpp"

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/checks.hpp"

namespace facsfast {
namespace hmm {
namespace {

bool is_halved(const Sequences& sequences) {
  return sequences.count() == 1 && sequences.frames() > 2 * sequences.block_frames();
}

// One long sequence, from both ends to the middle and back, which is no more work than one way.
double smooth_halves(const Hmm::Tables& model, const Sequences& sequences, Wanted wanted) {
  // glibc would give a block for each half back to the system after every step, but keeps one.
  const std::size_t size = wanted.room_worth_making(model, sequences.frames());
  const std::unique_ptr<double[]> room(new double[size]);
  if (size > 0) wanted.room = {room.get(), size};
  const std::array<std::size_t, 3> bounds{0, sequences.frames() / 2, sequences.frames()};
  std::array<std::optional<Smoother>, 2> halves;
  const auto on_both = [&](const auto& work) {
    parallel_for(2, sequences.threads(2), [&](std::size_t half, std::size_t) {
      const FlushSubnormals flushed;
      auto& slot = halves[half];
      work(slot ? *slot : slot.emplace(model, sequences, wanted, half == 1), half);
    });
  };
  double result = 0;
  for (const Arithmetic arithmetic : {Arithmetic::scaled, Arithmetic::wide}) {
    std::array<Smoother*, 2> arrived{};
    on_both([&](Smoother& smoother, std::size_t half) {
      const std::size_t frames = bounds[half + 1] - bounds[half];
      if (smoother.forward(bounds[half], frames, arithmetic)) arrived[half] = &smoother;
    });
    if (arrived[0] == nullptr || arrived[1] == nullptr) continue;
    result = arrived[0]->meet(*arrived[1]);
    if (!std::isnan(result)) break;
  }
  if (wanted.visit) on_both([](Smoother& smoother, std::size_t half) { smoother.backward(half); });
  if (wanted.counts.empty()) return result;
  auto& moves = wanted.counts[1].transitions;  // counted against time
  const std::size_t stride = model.layout.stride;
  for (std::size_t i = 0; i < model.layout.states; ++i) {
    for (std::size_t j = 0; j < i; ++j) std::swap(moves[i * stride + j], moves[j * stride + i]);
  }
  return result;
}

}  // namespace

std::size_t parts(const Sequences& sequences) {
  return is_halved(sequences) ? 2 : sequences.groups();
}

double forward_backward(const Hmm::Tables& model, const Sequences& sequences, const Wanted& wanted,
                        std::span<double> per_sequence) {
  if (!is_halved(sequences)) {
    return sequences.sum([&] { return Smoother(model, sequences, wanted); },
                         [&](Smoother& smoother, const Batch& batch) {
                           return smoother.smooth(batch, per_sequence);
                         });
  }
  const double result = smooth_halves(model, sequences, wanted);
  if (!per_sequence.empty()) per_sequence[0] = result;
  return result;
}

}  // namespace hmm

double Hmm::score(std::span<const double> observations, std::span<const std::size_t> lengths,
                  std::span<double> per_sequence) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  if (!per_sequence.empty()) require_size(per_sequence.size(), sequences.count(), "per_sequence");
  return hmm::forward_backward(*tables_, sequences, {}, per_sequence);
}

double Hmm::posteriors(std::span<const double> observations, std::span<const std::size_t> lengths,
                       std::span<double> probabilities) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  const std::size_t states = tables_->layout.states, stride = tables_->layout.stride;
  require_size(probabilities.size(), sequences.frames() * states, "probabilities");
  const auto write = [&](const hmm::SmoothedBlock& block) {
    hmm::copy_rows(block.posteriors, stride, block.frames, block.reversed, states,
                   &probabilities[block.first_frame * states], states);
  };
  return hmm::forward_backward(*tables_, sequences, {write, {}, probabilities});
}

}  // namespace facsfast
