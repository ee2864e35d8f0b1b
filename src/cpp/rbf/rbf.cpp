#include "facsfast/rbf.hpp"

#include <cmath>
#include <vector>

#include "rbf/rbf_fitter.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

Rbf::Rbf(std::span<const double> centres, std::size_t dimensions, std::span<const double> values,
         RbfSettings settings)
    : dimensions_(dimensions) {
  require(dimensions > 0 && !centres.empty() && centres.size() % dimensions == 0,
          "centres must hold one or more points of one or more dimensions");
  const std::size_t count = centres.size() / dimensions;
  require(count <= most_centres, "centres must hold at most 20,000 points");
  require(!values.empty() && values.size() % count == 0,
          "values must hold one or more outputs for each centre");
  outputs_ = values.size() / count;
  require(settings.basis >= RbfBasis::linear && settings.basis <= RbfBasis::inverse_quadratic,
          "basis is not one of RbfBasis");
  require(std::isnormal(settings.scale) && settings.scale > 0, "scale must be positive and finite");
  require(std::isfinite(settings.smoothing) && settings.smoothing >= 0,
          "smoothing must be finite and not negative");
  require_finite(centres, "centres");
  require_finite(values, "values");

  constexpr double flatness = 1e-9;
  RbfFitter fitter({settings.basis, 1 / settings.scale, dimensions, 1}, flatness);
  coefficients_.resize((count + 1 + dimensions) * outputs_);
  fitter.fit({centres, values, std::vector(count, settings.smoothing)}, coefficients_);
  if (fitter.quality().relative_miss() > tolerable_miss) {
    throw SingularSystem(
        "the system is too ill-conditioned to fit its own values: add smoothing, merge centres "
        "that nearly coincide, or give the basis a smaller scale");
  }
  terms_ = std::make_shared<const RbfTerms>(fitter.terms());
}

void Rbf::evaluate(std::span<const double> queries, std::span<double> out) const {
  require(queries.size() % dimensions_ == 0, "queries must have the dimensions of the centres");
  require_size(out.size(), queries.size() / dimensions_ * outputs_, "out");
  require_sound(terms_->sum(coefficients_, queries, out), queries, "queries");
}

}  // namespace facsfast
