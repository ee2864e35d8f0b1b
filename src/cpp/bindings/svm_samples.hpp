// What the SVM's binding files share.
#pragma once

#include "bindings/arrays.hpp"
#include "facsfast/svm_kernel.hpp"

namespace facsfast::bindings {

// float32 stays as it is, and anything else becomes float64.
struct Samples {
  py::array owner;
  SampleMatrix matrix;

  Samples(py::handle value, const char* name) {
    const bool single = py::isinstance<py::array_t<float>>(value);
    owner = single ? py::array(input<float>(value, name, {any_length, any_length}))
                   : py::array(input<double>(value, name, {any_length, any_length}));
    matrix = {owner.data(), single, length(owner, 0), length(owner, 1)};
  }
};

void bind_svm_training(py::module_& module);
void bind_svm_one_vs_one(py::module_& module);

}  // namespace facsfast::bindings
