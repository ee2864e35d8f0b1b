#include <algorithm>
#include <numbers>
#include <vector>

#include "hmm/sequences.hpp"
#include "hmm/tables.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

class Decoder {
 public:
  Decoder(const Hmm::Tables& model, std::size_t block_frames)
      : model_(model),
        block_frames_(block_frames),
        emissions_(model, block_frames),
        best_(block_frames * model.layout.stride),
        latest_(model.layout.stride) {}

  double decode(const hmm::Sequence& sequence, std::int64_t* path) {
    const std::size_t states = model_.layout.states, stride = model_.layout.stride;
    origins_.resize(sequence.frames * states);
    double removed = 0;
    for (std::size_t first = 0; first < sequence.frames; first += block_frames_) {
      const std::size_t frames = std::min(block_frames_, sequence.frames - first);
      emissions_.compute(model_, sequence.observations + first * model_.parameters.features,
                         frames);
      removed += active<HmmLatticeKernels>().viterbi(
          model_.chain(model_.logarithms), first > 0 ? latest_.data() : nullptr,
          emissions_.wide.data(), frames, best_.data(), &origins_[first * states]);
      std::copy_n(&best_[(frames - 1) * stride], stride, latest_.data());
    }
    const double* winner = std::max_element(latest_.data(), latest_.data() + states);
    std::int64_t state = winner - latest_.data();
    for (std::size_t t = sequence.frames; t-- > 0;) {
      path[t] = state;
      state = origins_[t * states + static_cast<std::size_t>(state)];
    }
    return (*winner + removed) * std::numbers::ln2;
  }

 private:
  const Hmm::Tables& model_;
  std::size_t block_frames_;
  hmm::Emissions emissions_;
  AlignedVector<double> best_, latest_;
  std::vector<std::uint16_t> origins_;
};

}  // namespace

double Hmm::viterbi(std::span<const double> observations, std::span<const std::size_t> lengths,
                    std::span<std::int64_t> path) const {
  const hmm::Sequences sequences(*tables_, observations, lengths);
  require_size(path.size(), sequences.frames(), "path");
  return sequences.sum([&] { return Decoder(*tables_, sequences.block_frames()); },
                       [&](Decoder& decoder, const hmm::Sequence& sequence) {
                         return decoder.decode(sequence, &path[sequence.first_frame]);
                       });
}

}  // namespace facsfast
