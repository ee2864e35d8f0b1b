// Warps of images and volumes with any number of channels, in double precision.
//
// Unlike the Resampler of image.hpp, which serves the frame loop, this does not smooth first.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include "facsfast/border.hpp"
#include "facsfast/position_map.hpp"

namespace facsfast {

enum class SampleType { uint8, uint16, float32, float64 };

// The axes are x, y, z and channel. Strides count elements, and may be zero or negative.
struct Grid {
  const void* data;
  SampleType type;
  std::array<std::size_t, 4> shape;
  std::array<std::ptrdiff_t, 4> strides;
};

// The B-splines, of degree 2 to 5, read float64 coefficients from `spline_prefilter`.
enum class Interpolant { linear, catmull_rom, spline2, spline3, spline4, spline5 };

struct ValueRange {
  double low, high;
};

constexpr ValueRange all_values{-std::numeric_limits<double>::infinity(),
                                std::numeric_limits<double>::infinity()};
constexpr ValueRange no_values{all_values.high, all_values.low};

struct Interpolation {
  Interpolant interpolant = Interpolant::linear;
  Border border = Border::constant;
  double fill = 0;
  double gain = 1;    // multiplies the grid's values, but not the fill
  double margin = 0;  // pixels of padding around the grid, which positions do not count
  ValueRange limits = all_values;
};

// Contiguous rows x columns x channels.
struct Canvas {
  void* data;
  SampleType type;
  std::size_t rows, columns;
};

struct Sampled {
  ValueRange range = no_values;  // of the results that are not NaN
  bool filled = false;           // whether any of them drew on the fill
};

// The canvas is float32 or float64. A position that is not finite gives NaN. A linear result never
// lies outside the values that it blends, and ignores a neighbour of weight 0.
Sampled interpolate(const Grid& grid, const PositionMap& map, const Interpolation& how,
                    const Canvas& canvas);

// Copies the nearest element, so only the size of the type matters. `fill` points to one element,
// which a position that is not finite also gives. True if it was used.
bool copy_nearest(const Grid& grid, const PositionMap& map, Border border, const void* fill,
                  const Canvas& canvas);

// Turns samples into the coefficients of the B-spline through them (Unser 1999), along the middle
// axis of an array of any x length x inner. The border is symmetric, reflect or wrap.
void spline_prefilter(std::span<double> values, std::size_t length, std::size_t inner, int degree,
                      Border border);

// The least and greatest of `size` contiguous values, NaN left out.
ValueRange value_range(const void* values, SampleType type, std::size_t size);

}  // namespace facsfast
