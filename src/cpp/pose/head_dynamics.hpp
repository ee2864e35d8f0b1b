// How particles move between frames: by the head's velocity, plus Gaussian diffusion.
//
// Both are learnt from the corrections that each frame makes to the predicted pose. In a filter
// that neither lags nor overreacts, these are uncorrelated in time and have the covariance of the
// diffusion.
#pragma once

#include <algorithm>
#include <cmath>

#include "pose/pose_offset.hpp"

namespace facsfast {

class HeadDynamics {
 public:
  const Offset& velocity() const { return velocity_; }

  // This frame's diffusion, given the offset from the predicted pose to the best-fitting one and
  // that offset's covariance due to noise. A surprise widens the diffusion towards itself at once.
  Mat6 diffusion(const Offset& innovation, const Mat6& noise) const {
    const Mat6 usual = plus_diagonal(spread_ + least_share_of_noise * noise, 1e-7);
    // The particles' own spread is taken as half the diffusion.
    const Offset standard = whitener(noise + 1.5 * usual) * innovation;
    const double surprise = dot(standard, standard);
    if (surprise <= most_by_chance) return usual;
    return usual + outer((1 - most_by_chance / surprise) * innovation, innovation);
  }

  // `trusted` is the correction, scaled down where noise outweighs the diffusion.
  void learn(const Offset& correction, const Offset& trusted) {
    velocity_ = persistence * (velocity_ + velocity_gain * trusted);
    // Smoothing keeps the variance of uncorrelated corrections, and magnifies a steady lag.
    drift_ = (1 - drift_rate) * drift_ + std::sqrt(drift_rate * (2 - drift_rate)) * correction;
    frames_ += 1;
    const double rate = std::max(spread_rate, 1 / (frames_ + 1));
    spread_ = plus_diagonal((1 - rate) * spread_ + outer(rate * drift_, drift_),
                            rate * isotropic_share * dot(drift_, drift_));
  }

  void coast() { velocity_ = 0.7 * velocity_; }

 private:
  // Chosen on simulated heads: still, swaying, darting and wandering, under 2 to 5 px of noise.
  static constexpr double persistence = 0.93, velocity_gain = 0.6;
  static constexpr double drift_rate = 0.5, spread_rate = 0.1, first_spread = 0.025;
  static constexpr double isotropic_share = 0.025;      // for motion in a new direction
  static constexpr double least_share_of_noise = 0.02;  // keeps the particles diverse
  static constexpr double most_by_chance = 24;          // chi-squared, 6 degrees of freedom

  Offset velocity_{}, drift_{};
  Mat6 spread_ = plus_diagonal({}, first_spread* first_spread);
  double frames_ = 0;
};

}  // namespace facsfast
