#include <algorithm>
#include <memory>

#include "bindings/arrays.hpp"
#include "bindings/guarded.hpp"
#include "facsfast/factor_analyser.hpp"

namespace facsfast::bindings {
namespace {

struct BoundAnalyser {
  BoundAnalyser(const Array<float>& mean, py::handle loadings, py::handle variances)
      : model(view(mean), view(input<float>(loadings, "loadings", {mean.size(), any_length})),
              view(input<float>(variances, "variances", {mean.size()}))),
        completer(model) {}
  FactorAnalyser model;
  Guarded<PatternCompleter> completer;
};

Array<float> complete(BoundAnalyser& self, py::handle values, py::handle hidden) {
  const std::size_t size = self.model.size();
  const auto given = input<float>(values, "values", {any_length, extent(size)});
  const auto flags = input<std::uint8_t>(hidden, "hidden", {given.shape(0), extent(size)});
  Array<float> result = copy_of(view(given), shape_of(given));
  const auto target = mutable_view(result);
  self.completer.run([&](PatternCompleter& completer) {
    for (std::size_t first = 0; first < target.size(); first += size) {
      completer.complete(target.subspan(first, size), view(flags).subspan(first, size));
    }
  });
  return result;
}

}  // namespace

void bind_occlusion(py::module_& module) {
  py::class_<BoundAnalyser>(module, "FactorAnalyser")
      .def(py::init([](py::handle mean, py::handle loadings, py::handle variances) {
             return std::make_unique<BoundAnalyser>(input<float>(mean, "mean", {any_length}),
                                                    loadings, variances);
           }),
           py::arg("mean"), py::arg("loadings"), py::arg("variances"))
      .def("complete", &complete, py::arg("values"), py::arg("hidden"));
}

}  // namespace facsfast::bindings
