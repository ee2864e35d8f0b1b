// Tables of radial basis functions and monomials, and their weighted sums at many points.
#pragma once

#include <cstddef>

#include "facsfast/rbf.hpp"
#include "kernels/cholesky.hpp"
#include "kernels/dispatch.hpp"

namespace facsfast {

// The functions phi(|epsilon x - centre|), then monomials in (x - shift) / scale.
struct RbfTermsView {
  RbfBasis basis;
  double epsilon;
  std::size_t dimensions, count, monomials, degree;
  const double* centres;        // count x dimensions, already times epsilon
  const double *shift, *scale;  // dimensions
  const std::size_t* factors;   // monomials x degree: axes to multiply, padded with `dimensions`
};

// Terms x outputs. Each panel_width outputs start `panel_step` after the last.
struct RbfCoefficients {
  const double* data;
  std::size_t outputs, term_step, panel_step;
};

struct RbfKernels {
  // table: count x width, from each centre (count x dimensions) to each point (dimensions x width).
  // `table` is aligned and `width` is padded.
  void (*square_distances)(std::size_t dimensions, const double* centres, std::size_t count,
                           Rows<const double> points, std::size_t width, double* table);
  // The same with phi of each distance.
  void (*tabulate)(RbfBasis basis, std::size_t dimensions, const double* centres, std::size_t count,
                   Rows<const double> points, std::size_t width, double* table);
  // queries: size x dimensions; out: size x outputs;
  // scratch: 2 dimensions x panel_width, aligned.
  void (*evaluate)(const RbfTermsView& terms, const RbfCoefficients& coefficients,
                   const double* queries, std::size_t size, double* out, double* scratch);

  template <InstructionSet>
  static const RbfKernels& on();
};

}  // namespace facsfast
