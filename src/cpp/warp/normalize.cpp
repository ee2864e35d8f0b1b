#include "facsfast/normalize.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/normalize.hpp"
#include "kernels/resample.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

// Maps the values' range to 0-1.
Line rescaling(std::span<const float> values, const char* name) {
  require(!values.empty(), "image is empty");
  require_finite(values, name);
  const Interval range = active<ResampleKernels>().extent(values.data(), values.size());
  const float width = range.high - range.low;
  require(width < 1e30F, "the range of grey levels is too wide for float32");
  // A smaller range is rounding noise from resampling, which must not be blown up to a picture.
  const bool flat = width <= 1e-5F * std::abs(range.high) + 1e-30F;
  return flat ? Line{range.low, 0, 0.5F} : Line{range.low, 1 / width, 0};
}

Line standardised(Line line, Moments moments, double softness) {
  const double deviation = std::sqrt(std::max(moments.variance, 1e-12));
  const double gain = std::numbers::pi / (std::numbers::sqrt3 * deviation * softness);
  return {line.origin, static_cast<float>(line.slope * gain),
          static_cast<float>((line.offset - moments.mean) * gain)};
}

// Writes the normalised image, and returns the line that normalises the neutral one.
Line equalise(std::span<const float> image, std::span<const float> neutral, double softness,
              std::span<float> out) {
  require(softness >= 0.01 && softness <= 100, "softness must be from 0.01 to 100");
  require_size(neutral.size(), image.size(), "neutral");
  require_size(out.size(), image.size(), "out");
  const auto& kernels = active<NormalizeKernels>();
  const Line own = rescaling(image, "image");
  const Line reference = neutral.data() == image.data() ? own : rescaling(neutral, "neutral");
  const Moments moments = kernels.moments(neutral.data(), neutral.size(), reference);
  kernels.logistic(image.data(), image.size(), standardised(own, moments, softness), false,
                   out.data());
  return standardised(reference, moments, softness);
}

}  // namespace

void normalize(std::span<const float> image, std::span<const float> neutral, double softness,
               std::span<float> out) {
  equalise(image, neutral, softness, out);
}

void difference_image(std::span<const float> image, std::span<const float> neutral, double softness,
                      std::span<float> out) {
  const Line line = equalise(image, neutral, softness, out);
  active<NormalizeKernels>().logistic(neutral.data(), neutral.size(), line, true, out.data());
}

}  // namespace facsfast
