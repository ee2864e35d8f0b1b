// Brightness normalisation (Bartlett et al. 2001, section 5.2).
#pragma once

#include <span>

namespace facsfast {

// Rescales `image` linearly to 0-255, then equalises it softly with the logistic distribution
// function that has the mean and variance of `neutral`, rescaled likewise:
//   out = 255 / (1 + exp(-pi (v - mean) / (sqrt(3) deviation softness))).
// The report's softness is 1. A larger one keeps more detail in shadows, such as deep-set eyes.
// A constant image gives 127.5 against itself. `out` may be `image`.
void normalize(std::span<const float> image, std::span<const float> neutral, double softness,
               std::span<float> out);

// normalize(image, neutral) - normalize(neutral, neutral): the report's difference image.
void difference_image(std::span<const float> image, std::span<const float> neutral, double softness,
                      std::span<float> out);

}  // namespace facsfast
