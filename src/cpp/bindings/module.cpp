#include <pybind11/pybind11.h>

#include "facsfast/facsfast.h"
#include "facsfast/runtime.hpp"

namespace facsfast::bindings {

void bind_runtime(pybind11::module_& module);
void bind_pose(pybind11::module_& module);
void bind_rbf(pybind11::module_& module);
void bind_image(pybind11::module_& module);
void bind_interpolation(pybind11::module_& module);
void bind_warp(pybind11::module_& module);
void bind_occlusion(pybind11::module_& module);
void bind_detectors(pybind11::module_& module);
void bind_tracking(pybind11::module_& module);
void bind_gabor(pybind11::module_& module);
void bind_svm(pybind11::module_& module);
void bind_hmm(pybind11::module_& module);
void bind_model_file(pybind11::module_& module);
void bind_features(pybind11::module_& module);
void bind_pipeline(pybind11::module_& module);

}  // namespace facsfast::bindings

PYBIND11_MODULE(_core, module) {
  using namespace facsfast::bindings;
  facsfast::instruction_set();  // a wrong FACSFAST_SIMD fails the import, not some later call
  module.attr("VERSION") = FACSFAST_VERSION;
  bind_runtime(module);
  bind_pose(module);
  bind_rbf(module);
  bind_image(module);
  bind_interpolation(module);
  bind_warp(module);
  bind_occlusion(module);
  bind_detectors(module);
  bind_tracking(module);
  bind_gabor(module);
  bind_svm(module);
  bind_hmm(module);
  bind_model_file(module);
  bind_features(module);
  bind_pipeline(module);
}
