// The functions that an interpolant is a weighted sum of: one radial term for each centre, then the
// monomials up to a degree. Order and scaling are those of SciPy's RBFInterpolator.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "facsfast/rbf.hpp"

namespace facsfast {

struct RbfFamily {
  RbfBasis basis;
  double epsilon;  // multiplies distances
  std::size_t dimensions;
  int degree;  // -1 for no polynomial
};

// Monomials by rising degree, each as the axes whose product it is.
class Monomials {
 public:
  Monomials(std::size_t dimensions, int degree);
  std::size_t size() const { return size_; }
  std::size_t degree() const { return degree_; }
  // size x degree, padded with `dimensions`
  const std::size_t* factors() const { return factors_.data(); }

 private:
  std::size_t size_ = 0, degree_;
  std::vector<std::size_t> factors_;
};

class RbfTerms {
 public:
  explicit RbfTerms(const RbfFamily& family);

  // centres: count x dimensions. The monomials are in (x - shift) / scale, which by default maps
  // the centres' bounding box to [-1, 1].
  void place(std::span<const double> centres);
  void place(std::span<const double> centres, std::span<const double> shift,
             std::span<const double> scale);

  // coefficients: size() x outputs; queries: m x dimensions; out: m x outputs.
  // False if a query or a result is not finite.
  bool sum(std::span<const double> coefficients, std::span<const double> queries,
           std::span<double> out) const;

  const RbfFamily& family() const { return family_; }
  std::size_t count() const { return count_; }
  std::size_t monomials() const { return monomials_.size(); }
  std::size_t size() const { return count_ + monomials_.size(); }
  std::span<const double> scaled_centres() const { return centres_; }  // times epsilon
  std::span<const double> shift() const { return shift_; }
  std::span<const double> scale() const { return scale_; }

 private:
  void scale_centres(std::span<const double> centres);

  RbfFamily family_;
  Monomials monomials_;
  std::size_t count_ = 0;
  std::vector<double> centres_, shift_, scale_;
};

// Unless the results were `finite`, throws std::invalid_argument to say what the queries did.
void require_sound(bool finite, std::span<const double> queries, const char* name);

}  // namespace facsfast
