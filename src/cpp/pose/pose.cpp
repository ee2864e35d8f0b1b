#include "facsfast/pose.hpp"

#include <cmath>

namespace facsfast {
namespace {

// At a yaw of a quarter turn, pitch and roll share an axis. Pitch then takes all of it.
bool gimbal_locked(const std::array<double, 9>& r) { return r[0] * r[0] + r[1] * r[1] < 1e-18; }

}  // namespace

double Pose::pitch() const {
  return gimbal_locked(rotation) ? std::atan2(rotation[7], rotation[4])
                                 : std::atan2(-rotation[5], rotation[8]);
}

double Pose::yaw() const { return std::atan2(rotation[2], std::hypot(rotation[0], rotation[1])); }

double Pose::roll() const {
  return gimbal_locked(rotation) ? 0 : std::atan2(-rotation[1], rotation[0]);
}

}  // namespace facsfast
