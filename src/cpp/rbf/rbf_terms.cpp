#include "rbf/rbf_terms.hpp"

#include <algorithm>
#include <atomic>
#include <string>

#include "facsfast/aligned.hpp"
#include "kernels/finite.hpp"
#include "kernels/rbf.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

// Long rows would be read a few elements at a time, which caches serve badly.
AlignedVector<double> in_panels(std::span<const double> rows, std::size_t columns) {
  const std::size_t count = rows.size() / columns;
  AlignedVector<double> panels((columns + panel_width - 1) / panel_width * panel_width * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t left = 0; left < columns; left += panel_width) {
      std::copy_n(&rows[i * columns + left], std::min(panel_width, columns - left),
                  &panels[left * count + i * panel_width]);
    }
  }
  return panels;
}

}  // namespace

Monomials::Monomials(std::size_t dimensions, int degree)
    : degree_(static_cast<std::size_t>(std::max(degree, 0))) {
  if (degree < 0) return;
  size_ = 1;
  factors_.assign(degree_, dimensions);
  // Each monomial of one degree, times each axis from its own last on, gives those of the next.
  for (std::size_t known = 0, parent = 0; known < degree_; ++known) {
    for (const std::size_t end = size_; parent < end; ++parent) {
      const std::size_t last = known == 0 ? 0 : factors_[parent * degree_ + known - 1];
      for (std::size_t axis = last; axis < dimensions; ++axis, ++size_) {
        factors_.resize((size_ + 1) * degree_, dimensions);
        std::copy_n(&factors_[parent * degree_], known, &factors_[size_ * degree_]);
        factors_[size_ * degree_ + known] = axis;
      }
    }
  }
}

RbfTerms::RbfTerms(const RbfFamily& family)
    : family_(family),
      monomials_(family.dimensions, family.degree),
      shift_(family.dimensions),
      scale_(family.dimensions) {}

void RbfTerms::scale_centres(std::span<const double> centres) {
  count_ = centres.size() / family_.dimensions;
  centres_.resize(centres.size());
  std::ranges::transform(centres, centres_.begin(),
                         [epsilon = family_.epsilon](double x) { return x * epsilon; });
}

void RbfTerms::place(std::span<const double> centres) {
  scale_centres(centres);
  for (std::size_t axis = 0; axis < family_.dimensions; ++axis) {
    double low = centres[axis], high = low;
    for (std::size_t i = axis; i < centres.size(); i += family_.dimensions) {
      low = std::min(low, centres[i]);
      high = std::max(high, centres[i]);
    }
    const double half = (high - low) / 2;
    shift_[axis] = (high + low) / 2;
    scale_[axis] = half > 0 ? half : 1;
  }
}

void RbfTerms::place(std::span<const double> centres, std::span<const double> shift,
                     std::span<const double> scale) {
  require_size(shift.size(), family_.dimensions, "shift");
  require_size(scale.size(), family_.dimensions, "scale");
  scale_centres(centres);
  std::ranges::copy(shift, shift_.begin());
  std::ranges::copy(scale, scale_.begin());
}

bool RbfTerms::sum(std::span<const double> coefficients, std::span<const double> queries,
                   std::span<double> out) const {
  constexpr std::size_t dimensions_on_stack = 32;
  const std::size_t dimensions = family_.dimensions, outputs = coefficients.size() / size();
  const RbfTermsView view{family_.basis,     family_.epsilon,     dimensions,      count_,
                          monomials_.size(), monomials_.degree(), centres_.data(), shift_.data(),
                          scale_.data(),     monomials_.factors()};
  const auto kernel = active<RbfKernels>().evaluate;
  const std::size_t points = queries.size() / dimensions;
  RbfCoefficients weights{coefficients.data(), outputs, outputs, panel_width};
  AlignedVector<double> panels;
  if (outputs > 4 * panel_width && points > 4 * panel_width) {
    panels = in_panels(coefficients, outputs);
    weights = {panels.data(), outputs, panel_width, size() * panel_width};
  }
  const double each = static_cast<double>(size() + 8) *
                      (0.2 + 0.02 * static_cast<double>(dimensions + outputs));  // nanoseconds
  const std::size_t chunk = panel_width * (1 + static_cast<std::size_t>(500 / each));
  const std::size_t tasks = (points + chunk - 1) / chunk;
  const int threads = threads_for(tasks, each * static_cast<double>(points));
  const auto all_finite = active<FiniteKernels>().doubles;
  std::atomic<bool> finite = true;
  parallel_for(tasks, threads, [&](std::size_t task, std::size_t) {
    alignas(widest_vector_bytes) double stack[2 * dimensions_on_stack * panel_width];
    AlignedVector<double> heap(dimensions > dimensions_on_stack ? 2 * dimensions * panel_width : 0);
    const std::size_t first = task * chunk, rows = std::min(chunk, points - first);
    kernel(view, weights, &queries[first * dimensions], rows, &out[first * outputs],
           heap.empty() ? stack : heap.data());
    if (!all_finite(&queries[first * dimensions], rows * dimensions) ||
        !all_finite(&out[first * outputs], rows * outputs))
      finite = false;
  });
  return finite;
}

void require_sound(bool finite, std::span<const double> queries, const char* name) {
  if (finite) return;
  require_finite(queries, name);
  throw std::invalid_argument(std::string(name) +
                              " must not be so far from the centres that the result overflows");
}

}  // namespace facsfast
