#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "facsfast/position_map.hpp"
#include "kernels/positions.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr std::size_t largest_side = 128;

// Nodes cost (nodes / side)^2 terms a pixel and centre, and near terms about 3 side^2 a centre.
std::size_t cheapest_side(std::size_t pixels) {
  const double best = std::pow(static_cast<double>(pixels * chebyshev_nodes * chebyshev_nodes) / 3, 0.25);
  return std::clamp<std::size_t>(8 * static_cast<std::size_t>(std::lround(best / 8)), 8, largest_side);
}

// Bounds the error of interpolating r^2 log r^2 over a square of half-side 1, from a centre that
// lies `gap` outside it. The form is fitted above the largest errors over a dense set of centres.
double unit_error(double gap) {
  const double decay = 1 / (1 + 1.2 * gap), cube = decay * decay * decay;
  return 0.1 * cube * cube;
}

// The largest error that a term may have, so that those within it add up to the tolerance at most.
double largest_allowed(std::span<const double> errors, double tolerance) {
  for (double allowed = tolerance;; allowed /= 2) {
    double total = 0;
    for (const double error : errors) total += error < allowed ? error : 0;
    if (total <= tolerance) return allowed;
  }
}

}  // namespace

ThinPlateMap::ThinPlateMap(std::span<const double> centres, std::span<const double> coefficients,
                           double tolerance, std::size_t pixels)
    : centres_(centres),
      coefficients_(coefficients),
      tolerance_(tolerance),
      side_(cheapest_side(pixels)),
      nodes_(chebyshev_nodes),
      shares_(chebyshev_nodes * side_, 1.0) {
  require(centres.size() % 2 == 0, "centres must have two coordinates each");
  require_size(coefficients.size(), centres.size() + 6, "coefficients");
  require_finite(centres, "inverse_map");
  require_finite(coefficients, "inverse_map");
  require(tolerance >= 0 && std::isfinite(tolerance), "tolerance must be finite and not negative");
  for (std::size_t i = 0; i < chebyshev_nodes; ++i) {
    const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / chebyshev_nodes;
    nodes_[i] = static_cast<double>(side_ - 1) / 2 * (1 - std::cos(angle));
  }
  for (std::size_t i = 0; i < chebyshev_nodes; ++i) {
    for (std::size_t other = 0; other < chebyshev_nodes; ++other) {
      if (other == i) continue;
      const double scale = 1 / (nodes_[i] - nodes_[other]);
      for (std::size_t pixel = 0; pixel < side_; ++pixel) {
        shares_[i * side_ + pixel] *= (static_cast<double>(pixel) - nodes_[other]) * scale;
      }
    }
  }
}

void ThinPlateMap::locate(const Tile& tile) const {
  const std::size_t count = centres_.size() / 2;
  const auto left = static_cast<double>(tile.left), top = static_cast<double>(tile.top);
  const double half = static_cast<double>(side_ - 1) / 2;
  const auto term = [&](std::size_t i) {
    return ThinPlateTerm{centres_[2 * i] - left, centres_[2 * i + 1] - top, coefficients_[2 * i],
                         coefficients_[2 * i + 1]};
  };
  std::vector<double> errors(count);
  for (std::size_t i = 0; i < count; ++i) {
    const ThinPlateTerm t = term(i);
    const double dx = std::max(std::abs(t.x / half - 1) - 1, 0.0);
    const double dy = std::max(std::abs(t.y / half - 1) - 1, 0.0);
    const double weight = std::max(std::abs(t.x_weight), std::abs(t.y_weight));
    errors[i] = weight * half * half * unit_error(std::sqrt(dx * dx + dy * dy));
  }
  const double allowed = largest_allowed(errors, tolerance_);
  std::vector<ThinPlateTerm> terms(count);  // the far ones, then the near
  std::size_t far = 0;
  for (std::size_t i = 0, near = count; i < count; ++i) {
    terms[errors[i] < allowed ? far++ : --near] = term(i);
  }

  constexpr std::size_t n = chebyshev_nodes;
  alignas(widest_vector_bytes) std::array<double, n * n> xs{}, ys{};
  const double* affine = &coefficients_[2 * count];
  for (std::size_t node = 0; node < n * n; ++node) {
    const double x = left + nodes_[node % n], y = top + nodes_[node / n];
    xs[node] = affine[0] + affine[2] * x + affine[4] * y;
    ys[node] = affine[1] + affine[3] * x + affine[5] * y;
  }
  const auto& kernels = active<PositionKernels>();
  kernels.add_thin_plate(terms.data(), far, nodes_.data(), nodes_.data(),
                         {0, 0, n, n, n, xs.data(), ys.data(), nullptr});
  kernels.spread_nodes(xs.data(), shares_.data(), tile, tile.xs);
  kernels.spread_nodes(ys.data(), shares_.data(), tile, tile.ys);

  static const auto pixels = [] {
    std::array<double, largest_side> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0.0);
    return numbers;
  }();
  kernels.add_thin_plate(terms.data() + far, count - far, pixels.data(), pixels.data(), tile);
}

}  // namespace facsfast
