#include <algorithm>
#include <numbers>
#include <vector>

#include "hmm/emissions.hpp"
#include "hmm/sequences.hpp"
#include "hmm/tables.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

class Decoder {
 public:
  Decoder(const Hmm::Tables& model, const hmm::Sequences& sequences)
      : model_(model),
        sequences_(sequences),
        emissions_(model, sequences.block_frames()),
        best_(sequences.block_frames() * model.layout.stride),
        latest_(model.layout.stride) {}

  double decode(const hmm::Batch& batch, std::int64_t* path) {
    const std::size_t states = model_.layout.states, stride = model_.layout.stride;
    const std::size_t block = sequences_.block_frames();
    const bool fits = batch.frames <= block;
    if (fits) emit(batch.first_frame, batch.frames);
    double total = 0;
    for (std::size_t i = batch.first; i < batch.end; ++i) {
      const std::size_t start = sequences_.start(i), length = sequences_.length(i);
      origins_.resize(std::max(origins_.size(), length * states + stride));
      double removed = 0;
      for (std::size_t first = 0; first < length; first += block) {
        const std::size_t frames = std::min(block, length - first);
        if (!fits) emit(start + first, frames);
        removed += active<HmmLatticeKernels>().viterbi(
            model_.onward.chain(model_.logarithms), first > 0 ? latest_.data() : nullptr,
            &emissions_.packed[(start - batch.first_frame) * stride], frames, best_.data(),
            &origins_[first * states]);
        std::copy_n(&best_[(frames - 1) * stride], stride, latest_.data());
      }
      total += (trace_back(length, path + start) + removed) * std::numbers::ln2;
    }
    return total;
  }

 private:
  // Leaves plain rows of logarithms in `packed`. With one component a state, they are that already.
  void emit(std::size_t first_frame, std::size_t frames) {
    emissions_.evaluate(model_, sequences_.checked(first_frame, frames), frames);
    if (model_.layout.mixtures == 1) return;
    emissions_.mix_wide(model_, frames);
    active<HmmMixtureKernels>().logarithms(model_.layout, emissions_.rows.data(), frames,
                                           emissions_.packed.data());
  }

  double trace_back(std::size_t frames, std::int64_t* path) const {
    const std::size_t states = model_.layout.states;
    const double* winner = std::max_element(latest_.data(), latest_.data() + states);
    std::int64_t state = winner - latest_.data();
    for (std::size_t t = frames; t-- > 0;) {
      path[t] = state;
      state = origins_[t * states + static_cast<std::size_t>(state)];
    }
    return *winner;
  }

  const Hmm::Tables& model_;
  const hmm::Sequences& sequences_;
  hmm::Emissions emissions_;
  AlignedVector<double> best_, latest_;
  std::vector<std::uint16_t> origins_;
};

}  // namespace

double Hmm::viterbi(std::span<const double> observations, std::span<const std::size_t> lengths,
                    std::span<std::int64_t> path) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  require_size(path.size(), sequences.frames(), "path");
  return sequences.sum([&] { return Decoder(*tables_, sequences); },
                       [&](Decoder& decoder, const hmm::Batch& batch) {
                         return decoder.decode(batch, path.data());
                       });
}

}  // namespace facsfast
