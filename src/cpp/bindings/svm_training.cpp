#include "facsfast/svm_training.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <tuple>

#include "bindings/svm_samples.hpp"

namespace facsfast::bindings {
namespace {

// In the order of KernelForm.
constexpr std::array<std::string_view, 7> form_names{
    "linear", "polynomial", "sigmoid", "gaussian", "inverse_quadratic", "distance", "precomputed"};

KernelFunction make_function(const std::string& name, double gamma, double constant, int degree,
                             bool allow_single, double tolerance) {
  const auto* found = std::ranges::find(form_names, name);
  if (found == form_names.end()) throw py::value_error("form is not the name of a kernel");
  if (!(gamma >= 0 && std::isfinite(gamma) && std::isfinite(constant) && degree >= 0)) {
    throw py::value_error("gamma, constant and degree must be finite, and only constant negative");
  }
  return {static_cast<KernelForm>(found - form_names.begin()),
          gamma,
          constant,
          degree,
          allow_single,
          tolerance};
}

Array<double> matrix_of(const KernelFunction& kernel, py::handle samples_in) {
  const Samples samples(samples_in, "X");
  Array<double> matrix({samples.owner.shape(0), samples.owner.shape(0)});
  const auto target = mutable_view(matrix);
  without_gil([&] { kernel_matrix(kernel, samples.matrix, target); });
  return matrix;
}

std::tuple<Array<double>, Array<double>> moments_of(py::handle samples_in) {
  const Samples samples(samples_in, "X");
  Array<double> means(samples.owner.shape(1)), variances(samples.owner.shape(1));
  const auto mean_view = mutable_view(means), variance_view = mutable_view(variances);
  without_gil([&] { feature_moments(samples.matrix, mean_view, variance_view); });
  return {means, variances};
}

py::array chosen_from(py::handle samples_in, py::handle indices_in) {
  const Samples samples(samples_in, "X");
  const auto indices = input<std::int64_t>(indices_in, "indices", {any_length});
  py::array chosen(samples.owner.dtype(), Shape{indices.size(), samples.owner.shape(1)});
  void* target = chosen.mutable_data();
  without_gil([&] { copy_samples(samples.matrix, view(indices), target); });
  return chosen;
}

bool is_finite(py::handle samples_in) {
  const Samples samples(samples_in, "X");
  return without_gil([&] { return all_finite(samples.matrix); });
}

using Problem = std::tuple<Array<std::int64_t>, Array<double>, Array<std::int64_t>>;
using Solution = std::tuple<Array<double>, double, std::int64_t, bool, Array<double>>;

std::vector<Solution> solve(const KernelFunction& kernel, py::handle samples_in,
                            const std::vector<Problem>& problems_in,
                            const SvmSolverSettings& settings) {
  const Samples samples(samples_in, "X");
  std::vector<SvmProblem> problems;
  problems.reserve(problems_in.size());
  for (const auto& [members, costs, held_out] : problems_in) {
    problems.push_back({view(members), view(costs), view(held_out)});
  }
  const auto solved =
      without_gil([&] { return solve_svms(kernel, samples.matrix, problems, settings); });
  std::vector<Solution> solutions;
  solutions.reserve(solved.size());
  for (const SvmSolution& s : solved) {
    solutions.emplace_back(flat_copy(s.coefficients), s.intercept, s.iterations, s.converged,
                           flat_copy(s.held_out_margins));
  }
  return solutions;
}

}  // namespace

void bind_svm_training(py::module_& module) {
  py::class_<KernelFunction>(module, "KernelFunction")
      .def(py::init(&make_function), py::arg("form"), py::arg("gamma"), py::arg("constant"),
           py::arg("degree"), py::arg("allow_single"), py::arg("tolerance") = 0.0)
      .def_property_readonly("form", [](const KernelFunction& kernel) {
        return form_names.at(static_cast<std::size_t>(kernel.form));
      });
  py::class_<SvmSolverSettings>(module, "SvmSolverSettings")
      .def(py::init<double, std::int64_t, bool, std::size_t, std::size_t>(), py::arg("tolerance"),
           py::arg("most_iterations"), py::arg("shrinking"), py::arg("cache_bytes"),
           py::arg("table_bytes"));
  module.def("kernel_matrix", &matrix_of, py::arg("kernel"), py::arg("X"));
  module.def("copy_samples", &chosen_from, py::arg("X"), py::arg("indices"));
  module.def("all_samples_finite", &is_finite, py::arg("X"));
  module.def("feature_moments", &moments_of, py::arg("X"));
  module.def("solve_svms", &solve, py::arg("kernel"), py::arg("X"), py::arg("problems"),
             py::arg("settings"));
}

}  // namespace facsfast::bindings
