// The plan for Gabor energy by separable passes. Its cost grows with the kernel's side and falls
// with the stride.
#pragma once

#include <memory>
#include <span>

#include "gabor/filters.hpp"
#include "gabor/tiled_filter.hpp"

namespace facsfast::gabor {

// Estimated nanoseconds for one wavelength of one image.
double separable_cost(const Layout& layout, const Filters& filters);

// One plan, computing in T, for the listed scales of `bank`, which share the staging of the pixels.
template <class T>
std::unique_ptr<TiledFilter> plan_separable(const Layout& layout, std::span<const Filters> bank,
                                            std::span<const std::size_t> scales);

}  // namespace facsfast::gabor
