// Scattered-data interpolation by radial basis functions (report 5.1.1):
//
//   f(x) = sum_i w_i phi(|x - c_i| / scale) + A x + b,
//   f(c_i) + smoothing w_i = value_i,   sum_i w_i = 0,   sum_i w_i c_i = 0.
//
// The centres must span their space: not all on a line in 2D, nor on a plane in 3D. Without
// smoothing they must also be distinct.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

namespace facsfast {

// phi(r) = -r, r^2 log r, r^3, exp(-r), exp(-r^2), -r^5, -sqrt(1 + r^2), 1 / sqrt(1 + r^2),
// 1 / (1 + r^2).
enum class RbfBasis {
  linear,
  thin_plate,
  cubic,
  exponential,
  gaussian,
  quintic,
  multiquadric,
  inverse_multiquadric,
  inverse_quadratic
};

struct RbfSettings {
  RbfBasis basis = RbfBasis::thin_plate;
  double scale = 1;      // in the units of the centres; 1 / epsilon in SciPy's RBFInterpolator
  double smoothing = 0;  // added to the diagonal of phi's matrix, as in SciPy
};

// The centres repeat, do not span their space, or give a system too ill-conditioned to solve.
class SingularSystem : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

class RbfTerms;

class Rbf {
 public:
  static constexpr std::size_t most_centres = 20'000;  // the fit takes 4 n^2 bytes

  // centres: n x dimensions; values: n x outputs. Throws SingularSystem rather than miss an
  // equation by more than 1e-6 of that output's largest value.
  Rbf(std::span<const double> centres, std::size_t dimensions, std::span<const double> values,
      RbfSettings settings = {});

  // queries: m x dimensions, finite; out: m x outputs. Allocates nothing for up to 32 dimensions
  // and 96 outputs.
  void evaluate(std::span<const double> queries, std::span<double> out) const;

  std::size_t dimensions() const { return dimensions_; }
  std::size_t outputs() const { return outputs_; }

 private:
  std::size_t dimensions_;
  std::size_t outputs_ = 0;
  std::shared_ptr<const RbfTerms> terms_;
  std::vector<double> coefficients_;  // (n + 1 + dimensions) x outputs
};

}  // namespace facsfast
