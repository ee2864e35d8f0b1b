// The plan for Gabor energy by FFT. Its cost hardly depends on the kernel's side.
//
// The whole spectrum is used. A Gaussian cut at three deviations leaks outside its band, and
// leaving that out would cost more than the 1e-3 of a map's peak that the bank may be off by.
#pragma once

#include <memory>
#include <span>

#include "gabor/filters.hpp"
#include "gabor/tiled_filter.hpp"

namespace facsfast::gabor {

// Estimated nanoseconds for one wavelength of one image.
double fft_cost(const Layout& layout, const Filters& filters);

// Whether two wavelengths have the same tiles, and so can share the transform of the pixels.
bool share_transform(const Layout& layout, const Filters& first, const Filters& second);

// One plan, computing in T, for the listed scales of `bank`, which must share the transform.
template <class T>
std::unique_ptr<TiledFilter> plan_fft(const Layout& layout, std::span<const Filters> bank,
                                      std::span<const std::size_t> scales);

}  // namespace facsfast::gabor
