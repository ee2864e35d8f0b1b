// Chooses how one filter is applied to one image, and in which tiles.
#pragma once

#include "facsfast/gabor_filter.hpp"
#include "gabor/single_kernel.hpp"
#include "gabor/tiling.hpp"
#include "gabor/transform.hpp"

namespace facsfast::gabor {

struct ResponsePlan {
  // `lanes` is the number of values in the widest vector.
  ResponsePlan(const GaborImage& image, const SingleKernel& kernel, std::size_t lanes,
               ResponseMethod method);

  bool uses_fft() const { return down != nullptr; }

  Tiling rows{}, columns{};
  const Factorisation *down = nullptr, *across = nullptr;
  double nanoseconds = 0;  // estimated
};

}  // namespace facsfast::gabor
