// How noisy the landmarks are, from what the best pose leaves unexplained.
//
// A head that differs from its model leaves residuals that barely change between frames. Smoothing
// cannot remove those, and counting them as noise would make the filter lag. So the noise is
// measured on each residual's change since the frame before.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "pose/local_fit.hpp"

namespace facsfast {

// Variances are per image coordinate, in units of fx.
class LandmarkNoise {
 public:
  explicit LandmarkNoise(std::size_t points) : residuals_(points) {}

  double variance() const { return variance_; }
  double usual_misfit() const { return usual_misfit_; }

  // As a share of the head's apparent radius.
  double relative() const { return relative_; }

  static double least_variance(const Observation& observation) {
    return least_noise * least_noise * observation.spread_2d();
  }

  // The largest variance under which so good a fit is still likely.
  static double most_plausible(const Observation& observation, const LocalFit& fit) {
    const double freedom = observation.degrees_of_freedom();
    return (2 + 400 / (freedom * freedom)) * fit.misfit;
  }

  void reset() { frames_ = 0; }

  void update(const Observation& observation, const LocalFit& fit) {
    const double jitter = measure_jitter(observation, fit), most = most_plausible(observation, fit);
    // The first frame has only its misfit to offer, so the second replaces it.
    const double rate = std::max(1 / std::max(frames_, 1.0), 0.08);
    frames_ += 1;
    jitter_ = (1 - rate) * jitter_ + rate * jitter;
    usual_misfit_ = (1 - rate) * usual_misfit_ + rate * fit.misfit;
    // A frame that fits far better than chance allows shows that the noise has dropped.
    jitter_ = std::min(jitter_, most);
    // The floors keep the likelihood within the precision of float32 and of the linear model.
    variance_ = std::max(
        {jitter_, std::min(jitter / 4, most), 1e-3 * fit.misfit, least_variance(observation)});
    relative_ = std::sqrt(variance_ / observation.spread_2d());
  }

 private:
  struct Residual {
    double u, v;
    std::size_t frame;  // when it was measured
  };

  double measure_jitter(const Observation& observation, const LocalFit& fit) {
    const Offset& step = fit.minimum;
    const Vec3 turn{step[0], step[1], step[2]};
    const Vec3 shift = step[5] * fit.anchor.translation + Vec3{step[3], step[4], 0};
    const AnchoredPoint* p = fit.points.data();
    double squares = 0;
    std::size_t pairs = 0;
    ++clock_;
    observation.for_each([&](std::size_t index, const Vec3&, const Vec3&) {
      const Vec3 motion = (1.0 / p->depth) * (cross(turn, {p->x, p->y, p->z}) + shift);
      const Residual now{p->du + motion[0] - p->u * motion[2],
                         p->dv + (motion[1] - p->v * motion[2]) * observation.aspect(), clock_};
      Residual& last = residuals_[index];
      if (last.frame + 1 == clock_) {
        squares += (now.u - last.u) * (now.u - last.u) + (now.v - last.v) * (now.v - last.v);
        ++pairs;
      }
      last = now;
      ++p;
    });
    if (frames_ == 0 || pairs < 4) return fit.misfit;
    const double unexplained = 1 - 3 / static_cast<double>(observation.count());
    return squares / (4 * static_cast<double>(pairs) * unexplained);
  }

  std::vector<Residual> residuals_;
  std::size_t clock_ = 0;
  double frames_ = 0, jitter_ = 0, usual_misfit_ = 0, variance_ = 0, relative_ = 0;
};

}  // namespace facsfast
