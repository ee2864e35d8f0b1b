// The RBF core as compat.RBFInterpolator needs it: that class keeps all of its state in arrays.
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "bindings/arrays.hpp"
#include "rbf/local_rbf.hpp"
#include "rbf/nearest_points.hpp"
#include "rbf/rbf_fitter.hpp"
#include "runtime/checks.hpp"

namespace facsfast::bindings {
namespace {

using Doubles = Array<double>;

RbfBasis kernel_named(std::string_view name) {
  using enum RbfBasis;
  constexpr std::pair<std::string_view, RbfBasis> kernels[] = {
      {"thin_plate_spline", thin_plate},
      {"linear", linear},
      {"cubic", cubic},
      {"quintic", quintic},
      {"multiquadric", multiquadric},
      {"inverse_multiquadric", inverse_multiquadric},
      {"inverse_quadratic", inverse_quadratic},
      {"gaussian", gaussian}};
  for (const auto& [known, basis] : kernels) {
    if (name == known) return basis;
  }
  throw py::value_error("kernel is not one of RBFInterpolator's");
}

// The last row of SciPy's `powers` has the polynomial's degree.
RbfFamily family_of(const Doubles& centres, std::string_view kernel, double epsilon,
                    py::handle powers) {
  require(centres.size() > 0, "y must not be empty");
  const auto table = input<std::int64_t>(powers, "powers", {any_length, centres.shape(1)});
  const std::int64_t degree = table.size() == 0 ? -1 : view(table).back();
  require(degree >= -1 && degree < table.shape(0), "powers must list every monomial");
  return {kernel_named(kernel), epsilon, length(centres, 1), static_cast<int>(degree)};
}

struct DataArrays {
  DataArrays(py::handle y, py::handle d, py::handle amounts)
      : centres(input<double>(y, "y", {any_length, any_length})),
        values(input<double>(d, "d", {centres.shape(0), any_length})),
        smoothing(input<double>(amounts, "smoothing", {centres.shape(0)})) {
    require(values.size() > 0, "d must not be empty");
  }
  RbfData data() const { return {view(centres), view(values), view(smoothing)}; }

  Doubles centres, values, smoothing;
};

// The share by which the values are missed, if that is too much, and whether monomials were
// dropped.
using Doubts = std::tuple<double, bool>;

Doubts doubts_about(const RbfQuality& quality) {
  const double miss = quality.relative_miss();
  return {miss > tolerable_miss ? miss : 0, quality.dropped_monomials};
}

void check(py::handle y, py::handle d, py::handle smoothing) {
  const DataArrays arrays(y, d, smoothing);
  require_finite(view(arrays.centres), "y");
  require_finite(view(arrays.values), "d");
  require_finite(view(arrays.smoothing), "smoothing");
}

std::tuple<Doubles, Doubles, Doubles, Doubts> fit_interpolator(py::handle y, py::handle d,
                                                               py::handle smoothing,
                                                               std::string_view kernel,
                                                               double epsilon, py::handle powers) {
  const DataArrays arrays(y, d, smoothing);
  RbfFitter fitter(family_of(arrays.centres, kernel, epsilon, powers));
  const RbfTerms& terms = fitter.terms();
  Doubles coefficients(
      {arrays.values.shape(0) + extent(terms.monomials()), arrays.values.shape(1)});
  const auto cells = mutable_view(coefficients);
  without_gil([&] { fitter.fit(arrays.data(), cells); });
  const Shape axes{arrays.centres.shape(1)};
  return {copy_of(terms.shift(), axes), copy_of(terms.scale(), axes), coefficients,
          doubts_about(fitter.quality())};
}

Doubles interpolate_at(py::handle x, py::handle y, std::string_view kernel, double epsilon,
                       py::handle powers, py::handle shift, py::handle scale,
                       py::handle coefficients) {
  const auto centres = input<double>(y, "y", {any_length, any_length});
  const auto queries = input<double>(x, "x", {any_length, centres.shape(1)});
  RbfTerms terms(family_of(centres, kernel, epsilon, powers));
  terms.place(view(centres), view(input<double>(shift, "shift")),
              view(input<double>(scale, "scale")));
  const auto weights =
      input<double>(coefficients, "coefficients", {extent(terms.size()), any_length});
  require(weights.size() > 0, "coefficients must not be empty");
  Doubles result({queries.shape(0), weights.shape(1)});
  const auto cells = mutable_view(result);
  without_gil(
      [&] { require_sound(terms.sum(view(weights), view(queries), cells), view(queries), "x"); });
  return result;
}

std::tuple<Doubles, Doubts> evaluate_locally(py::handle x, py::handle neighbours, py::handle y,
                                             py::handle d, py::handle smoothing,
                                             std::string_view kernel, double epsilon,
                                             py::handle powers) {
  const DataArrays arrays(y, d, smoothing);
  const auto queries = input<double>(x, "x", {any_length, arrays.centres.shape(1)});
  const auto rows = input<std::int64_t>(neighbours, "neighbours", {queries.shape(0), any_length});
  require(rows.shape(1) > 0, "neighbours must not be empty");
  const RbfFamily family = family_of(arrays.centres, kernel, epsilon, powers);
  Doubles result({queries.shape(0), arrays.values.shape(1)});
  const auto cells = mutable_view(result);
  const RbfQuality quality = without_gil(
      [&] { return interpolate_locally(family, arrays.data(), view(queries), view(rows), cells); });
  return {result, doubts_about(quality)};
}

NearestPoints index_points(py::handle y) {
  const auto points = input<double>(y, "y", {any_length, any_length});
  const std::size_t dimensions = length(points, 1);
  return without_gil([&] { return NearestPoints(view(points), dimensions); });
}

std::tuple<Array<std::int64_t>, std::size_t> find_nearest(const NearestPoints& self, py::handle x,
                                                          std::size_t k) {
  const auto queries = input<double>(x, "x", {any_length, extent(self.dimensions())});
  require_finite(view(queries), "x");
  Array<std::int64_t> rows({queries.shape(0), extent(k)});
  const auto cells = mutable_view(rows);
  return {rows, without_gil([&] { return self.find(view(queries), k, cells); })};
}

}  // namespace

void bind_rbf_interpolator(py::module_& module) {
  py::class_<NearestPoints>(module, "NearestPoints")
      .def(py::init(&index_points), py::arg("y"))
      .def("find", &find_nearest, py::arg("x"), py::arg("k"));
  module.def("rbf_check", &check, py::arg("y"), py::arg("d"), py::arg("smoothing"));
  module.def("rbf_fit", &fit_interpolator, py::arg("y"), py::arg("d"), py::arg("smoothing"),
             py::arg("kernel"), py::arg("epsilon"), py::arg("powers"));
  module.def("rbf_evaluate", &interpolate_at, py::arg("x"), py::arg("y"), py::arg("kernel"),
             py::arg("epsilon"), py::arg("powers"), py::arg("shift"), py::arg("scale"),
             py::arg("coefficients"));
  module.def("rbf_evaluate_locally", &evaluate_locally, py::arg("x"), py::arg("neighbours"),
             py::arg("y"), py::arg("d"), py::arg("smoothing"), py::arg("kernel"),
             py::arg("epsilon"), py::arg("powers"));
}

}  // namespace facsfast::bindings
