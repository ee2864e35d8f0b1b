// The complex response of an image to one Gabor filter, with any envelope, phase and border.
//
//   kernel(y, x) = gain exp(-u^2 / 2 variance_along - v^2 / 2 variance_across)
//                       exp(i (radians_per_pixel u + phase))
//   u = x cos angle + y sin angle,  v = y cos angle - x sin angle
//   response = kernel * image
#pragma once

#include <cstddef>
#include <span>

#include "facsfast/border.hpp"

namespace facsfast {

struct GaborImage {
  enum class Type { uint8, uint16, float32, float64 };

  const void* pixels;
  Type type;
  std::size_t rows, columns;
  std::ptrdiff_t row_step, column_step;  // in pixels
  Border border = Border::symmetric;
  double fill = 0;  // beyond a constant border
};

struct GaborFilter {
  double radians_per_pixel, angle, phase, gain;
  double variance_along, variance_across;  // square pixels
  std::size_t row_radius, column_radius;   // the kernel has 2 radius + 1 rows and columns
};

// `automatic` takes the cheapest. `direct` is two passes if the kernel is separable, else one.
enum class ResponseMethod { automatic, direct, fft };

// Writes the response's parts, each (rows, columns), computing in T: float or double.
// Pixels that are NaN or infinite count as 0; the result is false if there may be any.
template <class T>
bool gabor_response(const GaborImage& image, const GaborFilter& filter, std::span<T> real,
                    std::span<T> imaginary, ResponseMethod method = ResponseMethod::automatic);

// Adds what gabor_response left out of one part: each NaN or infinite pixel times the weights
// around it. `weights` is row-major with odd sides. A weight of 0 passes nothing on.
template <class T>
void spread_non_finite(const GaborImage& image, std::span<const T> weights,
                       std::size_t weight_columns, std::span<T> part);

}  // namespace facsfast
