// Everything that a model file holds, ready to run. docs/model-file.md lists the arrays.
#pragma once

#include <vector>

#include "facsfast/events.hpp"
#include "facsfast/features.hpp"
#include "facsfast/model_file.hpp"
#include "facsfast/svm.hpp"

namespace facsfast {

// Never changed once made, so any number of pipelines and threads may share one.
struct Model {
  // Throws std::invalid_argument, naming the array that is missing or does not fit the others.
  explicit Model(const NamedArrays& arrays);

  FeaturePlan features;
  Svm classifier;  // one output per unit
  std::vector<UnitModel> units;
};

}  // namespace facsfast
