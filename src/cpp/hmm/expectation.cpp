// The expected counts and moments of the hidden path.
#include <algorithm>
#include <functional>
#include <vector>

#include "hmm/forward_backward.hpp"

namespace facsfast {
namespace {

struct Moments {
  AlignedVector<double> sums;
  bool underflows = false;
};

void add(const AlignedVector<double>& values, AlignedVector<double>& sums) {
  std::ranges::transform(sums, values, sums.begin(), std::plus<>());
}

void gather(const Hmm::Tables& model, const hmm::SmoothedBlock& block, Moments& moments) {
  hmm::Emissions& emissions = block.emissions;
  moments.sums.resize(model.components->moments_size());  // by the thread that fills it
  moments.underflows = moments.underflows || block.underflows;
  const double* responsibilities = block.posteriors;
  if (model.layout.mixtures > 1) {
    active<HmmMixtureKernels>().apportion(model.layout, block.posteriors, emissions.rows.data(),
                                          emissions.shares.data(), block.frames,
                                          emissions.packed.data());
    responsibilities = emissions.packed.data();
  }
  model.components->add_moments(block.observations, responsibilities, block.frames,
                                moments.sums.data(), emissions.scratch.data());
}

}  // namespace

HmmStatistics Hmm::expect(std::span<const double> observations,
                          std::span<const std::size_t> lengths) const {
  const Tables& model = *tables_;
  const std::size_t states = model.layout.states, stride = model.layout.stride;
  const hmm::Sequences sequences(model, observations, lengths);
  const std::size_t parts = hmm::parts(sequences);
  std::vector<Moments> moments(parts);
  std::vector<hmm::ChainCounts> counts(
      parts, {AlignedVector<double>(stride), AlignedVector<double>(states * stride)});
  const auto visit = [&](const hmm::SmoothedBlock& block) {
    gather(model, block, moments[block.part]);
  };

  HmmStatistics sums;
  sums.log_likelihood = hmm::forward_backward(model, sequences, {visit, counts});
  sums.underflows = std::ranges::any_of(moments, &Moments::underflows);
  for (std::size_t part = 1; part < parts; ++part) {
    add(counts[part].start, counts[0].start);
    add(counts[part].transitions, counts[0].transitions);
    add(moments[part].sums, moments[0].sums);
  }
  for (std::size_t from = 0; from < states; ++from) {
    sums.start.push_back(counts[0].start[from]);
    for (std::size_t to = 0; to < states; ++to) {
      sums.transitions.push_back(counts[0].transitions[to * stride + from]);
    }
  }
  sums.offsets.reserve(model.parameters.means.size());
  sums.squares.reserve(model.parameters.variances.size() + model.parameters.factors.size());
  hmm::for_each_component(model.parameters, [&](std::size_t lane, std::size_t) {
    model.components->unpack(moments[0].sums.data(), lane, sums);
  });
  return sums;
}

}  // namespace facsfast
