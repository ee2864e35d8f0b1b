#include "pose/particle_cloud.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr std::size_t chunk_size = ParticleKernels::chunk_size;

std::size_t checked_count(std::size_t particles) {
  require(particles >= 1 && particles <= 10'000'000, "n_particles must be from 1 to 10,000,000");
  return particles;
}

}  // namespace

ParticleCloud::ParticleCloud(const ParticleFilterSettings& settings)
    : count_(checked_count(settings.particles)),
      seed_(settings.seed),
      random_state_(seed_),
      parents_(6 * padded<float>(count_) + 2 * padded<float>(1)),
      children_(parents_.size()),
      weights_(padded<float>(count_)),
      ancestors_(padded<float>(count_)),
      chunks_((count_ + chunk_size - 1) / chunk_size) {}

// SplitMix64 (Steele, Lea and Flood 2014).
std::uint64_t ParticleCloud::next_random() {
  std::uint64_t bits = random_state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111eb;
  return bits ^ bits >> 31U;
}

void ParticleCloud::collapse() {
  std::ranges::fill(parents_, 0.0F);
  mean_ = {};
}

Offset ParticleCloud::advance(ParticleStep step) {
  for (std::size_t k = 0; k < 6; ++k) step.prediction[k] -= static_cast<float>(mean_[k]);
  for (std::uint32_t& key : step.keys) key = static_cast<std::uint32_t>(next_random());
  const ParticleArrays arrays{parents_.data(), ancestors_.data(), children_.data(), weights_.data(),
                              weights_.size()};
  const auto propagate = active<ParticleKernels>().propagate;
  const double nanoseconds = 0.15 * static_cast<double>(count_ * (16 + step.point_count));
  const int threads = threads_for(chunks_.size(), nanoseconds);
  parallel_for(chunks_.size(), threads, [&](std::size_t chunk, std::size_t) {
    const std::size_t first = chunk * chunk_size;
    chunks_[chunk].sums = propagate(step, arrays, first, std::min(first + chunk_size, count_));
  });
  parents_.swap(children_);

  float least_cost = chunks_[0].sums.least_cost;
  for (const Chunk& chunk : chunks_) least_cost = std::min(least_cost, chunk.sums.least_cost);
  double total = 0;
  Offset sum{};
  for (Chunk& chunk : chunks_) {
    chunk.weight_before = total;
    chunk.scale = std::exp(least_cost - chunk.sums.least_cost);
    total += chunk.scale * chunk.sums.weight;
    for (std::size_t k = 0; k < 6; ++k) sum[k] += chunk.scale * chunk.sums.offset[k];
  }
  mean_ = (1 / total) * sum;
  resample(total, threads);
  return mean_;
}

// Systematic resampling: children sit at equal steps along the cumulative weight.
void ParticleCloud::resample(double total_weight, int threads) {
  const double phase = static_cast<double>(next_random() >> 40U) * 0x1p-24;
  const double density = static_cast<double>(count_) / total_weight;
  const auto position = [&](std::size_t chunk) {
    return chunk == chunks_.size() ? static_cast<double>(count_)
                                   : phase + density * chunks_[chunk].weight_before;
  };
  parallel_for(chunks_.size(), threads, [&](std::size_t chunk, std::size_t) {
    const auto child_at = [&](double place) {
      return std::min(static_cast<std::size_t>(static_cast<std::int32_t>(place)), count_);
    };
    const std::size_t begin = child_at(position(chunk)), first = chunk * chunk_size;
    const Brood brood{first, std::min(first + chunk_size, count_),
                      child_at(position(chunk + 1)) - begin,
                      static_cast<float>(position(chunk) - static_cast<double>(begin)),
                      static_cast<float>(density * chunks_[chunk].scale)};
    active<ParticleKernels>().resample(brood, weights_.data(), ancestors_.data() + begin);
  });
}

}  // namespace facsfast
