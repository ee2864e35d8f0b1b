#include "pose/local_fit.hpp"

#include <algorithm>
#include <cmath>

namespace facsfast {

bool LocalFit::linearize(const Observation& observation, const Pose& pose) {
  const Vec3 t = pose.translation;
  const double aspect = observation.aspect();
  Mat6 normal{};
  Offset gradient{};
  double squares = 0;
  bool ahead = t[2] > 0;
  AnchoredPoint* next = points.data();
  observation.for_each([&](std::size_t, const Vec3& point, const Vec3& sight) {
    const auto [x, y, z] = pose.rotation * point;
    const double depth = z + t[2], a = 1 / depth, b = aspect * a;
    const double u = (x + t[0]) * a, v = (y + t[1]) * a;
    const double du = u - sight[0], dv = aspect * (v - sight[1]);
    const Offset ju = a * Offset{-u * y, z + u * x, -y, 1, 0, t[0] - u * t[2]};
    const Offset jv = b * Offset{-z - v * y, v * x, x, 0, 1, t[1] - v * t[2]};
#pragma GCC unroll 6
    for (std::size_t i = 0; i < 6; ++i) {
#pragma GCC unroll 6
      for (std::size_t j = 0; j <= (i | 1U); ++j)
        normal[6 * i + j] += ju[i] * ju[j] + jv[i] * jv[j];
    }
    gradient += du * ju + dv * jv;
    squares += du * du + dv * dv;
    ahead = ahead && depth > 0;
    const auto f = [](double value) { return static_cast<float>(value); };
    *next++ = {f(x), f(y), f(z), f(depth), f(u), f(v), f(du), f(dv)};
  });
  if (!ahead || !std::isfinite(squares + normal[0] + normal[7])) return false;
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t j = 0; j < i; ++j) normal[6 * j + i] = normal[6 * i + j];
  }
  // As if a prior held each part of the step to about 1/2: flat points seen head-on fix no tilt.
  const auto coordinates = static_cast<double>(2 * observation.count());
  information = plus_diagonal(normal, 4 * squares / coordinates + 1e-7 * normal[21]);
  covariance = gram(whitener(information));
  anchor = pose;
  minimum = -1 * (covariance * gradient);
  misfit = std::max(0.0, squares + dot(gradient, minimum)) / observation.degrees_of_freedom();
  return true;
}

bool LocalFit::refine(const Observation& observation, const Pose& start, double noise) {
  constexpr int most_steps = 8;
  constexpr double longest_step = 0.4;
  if (!linearize(observation, start)) return false;
  for (int step = 0;; ++step) {
    // The linear model errs by about half the square of the step.
    const double square = dot(minimum, minimum);
    const double now = 2 * std::sqrt(misfit / observation.spread_2d());  // it may have dropped
    converged = square < 0.2 * std::max(std::min(noise, now), least_noise);
    minimum = std::min(1.0, longest_step / std::sqrt(square)) * minimum;
    if (converged || step == most_steps) return true;
    const Pose last = anchor;
    if (!linearize(observation, moved(last, minimum))) {
      linearize(observation, last);
      minimum = {};
      return true;
    }
  }
}

}  // namespace facsfast
