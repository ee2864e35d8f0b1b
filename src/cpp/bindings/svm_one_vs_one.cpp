#include "facsfast/svm_one_vs_one.hpp"

#include <pybind11/stl.h>

#include <optional>
#include <tuple>

#include "bindings/svm_samples.hpp"

namespace facsfast::bindings {
namespace {

Array<double> margins_of(const KernelFunction& kernel, py::handle samples_in, py::handle vectors_in,
                         py::handle support_in, py::handle counts_in, py::handle coefficients_in,
                         py::handle intercepts_in) {
  const Samples samples(samples_in, "X"), vectors(vectors_in, "vectors");
  const auto support = input<std::int32_t>(support_in, "support", {any_length});
  const auto counts = input<std::int32_t>(counts_in, "counts", {any_length});
  const auto coefficients =
      input<double>(coefficients_in, "coefficients", {counts.size() - 1, any_length});
  const auto intercepts = input<double>(intercepts_in, "intercepts", {any_length});
  const OneVsOne machine{kernel,       vectors.matrix,     view(support),
                         view(counts), view(coefficients), view(intercepts)};
  Array<double> margins({samples.owner.shape(0), intercepts.size()});
  const auto target = mutable_view(margins);
  without_gil([&] { machine.decide(samples.matrix, target); });
  return margins;
}

Array<std::int64_t> winners_of(py::handle margins_in, std::size_t classes) {
  const auto margins = input<double>(margins_in, "margins", {any_length, any_length});
  Array<std::int64_t> winners(margins.shape(0));
  const auto target = mutable_view(winners);
  without_gil([&] { elect_classes(view(margins), classes, target); });
  return winners;
}

Array<double> scores_of(py::handle margins_in, std::size_t classes) {
  const auto margins = input<double>(margins_in, "margins", {any_length, any_length});
  Array<double> scores({margins.shape(0), extent(classes)});
  const auto target = mutable_view(scores);
  without_gil([&] { score_classes(view(margins), classes, target); });
  return scores;
}

Array<double> probabilities_of(py::handle margins_in, std::size_t classes, py::handle slopes_in,
                               py::handle offsets_in) {
  const auto margins = input<double>(margins_in, "margins", {any_length, any_length});
  const auto slopes = input<double>(slopes_in, "slopes"),
             offsets = input<double>(offsets_in, "offsets");
  Array<double> probabilities({margins.shape(0), extent(classes)});
  const auto target = mutable_view(probabilities);
  without_gil(
      [&] { couple_probabilities(view(margins), classes, view(slopes), view(offsets), target); });
  return probabilities;
}

std::array<double, 2> sigmoid_of(py::handle positive_in, py::handle negative_in) {
  const auto positive = input<double>(positive_in, "positive", {any_length}),
             negative = input<double>(negative_in, "negative", {any_length});
  return without_gil([&] { return fit_sigmoid(view(positive), view(negative)); });
}

using Integers = Array<std::int32_t>;
using Reals = Array<double>;

std::tuple<Integers, Integers, Reals, Reals, Reals, Reals, bool, Integers> fit_all_pairs(
    const KernelFunction& kernel, py::handle samples_in, std::size_t classes, py::handle labels_in,
    py::handle costs_in, const SvmSolverSettings& settings,
    std::optional<std::uint32_t> fold_seed) {
  const Samples samples(samples_in, "X");
  const auto labels = input<std::int64_t>(labels_in, "labels", {any_length});
  const auto costs = input<double>(costs_in, "costs", {any_length});
  const FittedPairs fitted = without_gil([&] {
    return fit_pairs(kernel, samples.matrix, classes, view(labels), view(costs), settings,
                     fold_seed);
  });
  const Shape shape{extent(classes - 1), extent(fitted.support.size())};
  return {flat_copy(fitted.support),
          flat_copy(fitted.counts),
          copy_of<double>(fitted.coefficients, shape),
          flat_copy(fitted.intercepts),
          flat_copy(fitted.slopes),
          flat_copy(fitted.offsets),
          fitted.converged,
          flat_copy(fitted.iterations)};
}

}  // namespace

void bind_svm_one_vs_one(py::module_& module) {
  module.attr("FEW_SVM_SAMPLES") = OneVsOne::few_samples;
  module.def("pair_margins", &margins_of, py::arg("kernel"), py::arg("X"), py::arg("vectors"),
             py::arg("support"), py::arg("counts"), py::arg("coefficients"), py::arg("intercepts"));
  module.def("elect_classes", &winners_of, py::arg("margins"), py::arg("classes"));
  module.def("score_classes", &scores_of, py::arg("margins"), py::arg("classes"));
  module.def("couple_probabilities", &probabilities_of, py::arg("margins"), py::arg("classes"),
             py::arg("slopes"), py::arg("offsets"));
  module.def("fit_sigmoid", &sigmoid_of, py::arg("positive"), py::arg("negative"));
  module.def("fit_pairs", &fit_all_pairs, py::arg("kernel"), py::arg("X"), py::arg("classes"),
             py::arg("labels"), py::arg("costs"), py::arg("settings"), py::arg("fold_seed"));
}

}  // namespace facsfast::bindings
