// The search for the lowest minimum of the object-space error.
#pragma once

#include "facsfast/pose.hpp"
#include "pose/observation.hpp"

namespace facsfast {

// The observation must determine a pose.
Pose orthogonal_iteration(const Observation& observation);

}  // namespace facsfast
