#include "facsfast/rbf.hpp"

#include <exception>
#include <string>
#include <utility>

#include "bindings/conversions.hpp"

namespace facsfast::bindings {
namespace {

// The core sees flat outputs; NumPy gets back the axes that the values had.
struct ShapedRbf {
  Rbf rbf;
  Shape value_shape;
};

ShapedRbf make_rbf(py::handle centres, py::handle values, const std::string& basis, double scale,
                   double smoothing) {
  const auto points = input<double>(centres, "centres", {any_length, any_length});
  const auto targets = input<double>(values, "values");
  if (targets.ndim() == 0 || targets.shape(0) != points.shape(0)) {
    throw py::value_error("values must have one row for each of the " +
                          std::to_string(points.shape(0)) + " centres");
  }
  const RbfSettings settings{basis_named(basis), scale, smoothing};
  const std::size_t dimensions = length(points, 1);
  return {without_gil([&] { return Rbf(view(points), dimensions, view(targets), settings); }),
          shape_of(targets)};
}

Array<double> evaluate_rbf(const ShapedRbf& self, py::handle queries, py::handle out) {
  const auto points =
      input<double>(queries, "queries", {any_length, extent(self.rbf.dimensions())});
  Shape shape = self.value_shape;
  shape[0] = points.shape(0);
  auto result = output<double>(out, shape, {points});
  const auto cells = mutable_view(result);
  without_gil([&] { self.rbf.evaluate(view(points), cells); });
  return result;
}

void translate_singular_system(std::exception_ptr failure) {
  try {
    if (failure) std::rethrow_exception(std::move(failure));
  } catch (const SingularSystem& error) {
    py::set_error(py::module_::import("numpy.linalg").attr("LinAlgError"), error.what());
  }
}

}  // namespace

void bind_rbf_interpolator(py::module_& module);

void bind_rbf(py::module_& module) {
  bind_rbf_interpolator(module);
  py::register_local_exception_translator(translate_singular_system);
  py::class_<ShapedRbf>(module, "Rbf")
      .def(py::init(&make_rbf), py::arg("centres"), py::arg("values"), py::arg("basis"),
           py::arg("scale"), py::arg("smoothing"))
      .def("evaluate", &evaluate_rbf, py::arg("queries"), py::arg("out"));
}

}  // namespace facsfast::bindings
