#include "facsfast/svm.hpp"

#include <string>

#include "bindings/arrays.hpp"
#include "bindings/svm_samples.hpp"

namespace facsfast::bindings {
namespace {

SvmKernel make_kernel(const std::string& name, double gamma, double constant, int degree) {
  const SvmKernel kernel{svm_kernel_named(name), gamma, constant, degree};
  require_valid(kernel);
  return kernel;
}

Svm make_svm(const SvmKernel& kernel, py::handle vectors_in, py::handle coefficients_in,
             py::handle intercepts_in) {
  const auto vectors = input<float>(vectors_in, "vectors", {any_length, any_length});
  const auto coefficients =
      input<float>(coefficients_in, "coefficients", {any_length, vectors.shape(0)});
  const auto intercepts = input<float>(intercepts_in, "intercepts", {coefficients.shape(0)});
  return without_gil([&] {
    return Svm(kernel, length(vectors, 1), view(vectors), view(coefficients), view(intercepts));
  });
}

Array<float> decide(const Svm& svm, py::handle samples_in, py::handle out) {
  const auto samples = input<float>(samples_in, "X");
  Shape wanted{extent(svm.features())}, shape{extent(svm.outputs())};
  if (samples.ndim() != 1) wanted.insert(wanted.begin(), any_length);
  require_shape(samples, "X", wanted);
  if (samples.size() == 0) throw py::value_error("X must not be empty");
  if (samples.ndim() != 1) shape.insert(shape.begin(), samples.shape(0));
  auto margins = output<float>(out, shape, {samples});
  const auto target = mutable_view(margins);
  without_gil([&] { svm.decide(view(samples), target); });
  return margins;
}

// A read-only view of padded rows, since the vectors can take gigabytes.
py::array_t<float> rows_of(const py::object& owner, std::size_t count,
                           std::span<const float> first) {
  const py::array_t<float> rows({count, first.size()},
                                {padded<float>(first.size()) * sizeof(float), sizeof(float)},
                                first.data(), owner);
  rows.attr("setflags")(py::arg("write") = false);
  return rows;
}

py::array_t<float> vectors_of(const py::object& self) {
  const auto& svm = self.cast<const Svm&>();
  return rows_of(self, svm.vector_count(), svm.vector(0));
}

py::array_t<float> coefficients_of(const py::object& self) {
  const auto& svm = self.cast<const Svm&>();
  return rows_of(self, svm.outputs(), svm.coefficients(0));
}

py::array_t<float> intercepts_of(const py::object& self) {
  return rows_of(self, 1, self.cast<const Svm&>().intercepts()).reshape({-1});
}

}  // namespace

void bind_svm(py::module_& module) {
  py::class_<SvmKernel>(module, "SvmKernel")
      .def(py::init(&make_kernel), py::arg("type"), py::arg("gamma"), py::arg("constant"),
           py::arg("degree"))
      .def_property_readonly("type", [](const SvmKernel& kernel) { return name_of(kernel.type); })
      .def_readonly("gamma", &SvmKernel::gamma)
      .def_readonly("constant", &SvmKernel::constant)
      .def_readonly("degree", &SvmKernel::degree);

  py::class_<Svm>(module, "Svm")
      .def(py::init(&make_svm), py::arg("kernel"), py::arg("vectors"), py::arg("coefficients"),
           py::arg("intercepts"))
      .def_property_readonly("kernel", &Svm::kernel)
      .def_property_readonly("outputs", &Svm::outputs)
      .def("vectors", &vectors_of)
      .def("coefficients", &coefficients_of)
      .def("intercepts", &intercepts_of)
      .def("decide", &decide, py::arg("X"), py::arg("out"));

  bind_svm_training(module);
  bind_svm_one_vs_one(module);
}

}  // namespace facsfast::bindings
