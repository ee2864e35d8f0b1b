// Everything that a model file holds, ready to run. docs/model-file.md lists the arrays.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "facsfast/banded_svm.hpp"
#include "facsfast/events.hpp"
#include "facsfast/features.hpp"
#include "facsfast/model_file.hpp"
#include "facsfast/svm.hpp"

namespace facsfast {

// Never changed once made, so any number of pipelines and threads may share one.
struct Model {
  // Throws std::invalid_argument, naming the array that is missing or does not fit the others.
  explicit Model(const NamedArrays& arrays);

  // The classifier's outputs are the units, then the leans of those with sides, and then for each
  // part of the face a margin that is positive if something covers it.
  std::size_t outputs() const { return levels + features.parts(); }
  void decide(std::span<const float> sample, std::span<float> margins) const;

  FeaturePlan features;
  std::variant<Svm, BandedSvm> classifier;
  std::vector<UnitModel> units;
  std::size_t levels;                             // units and leans
  double widest_turn;                             // as a squared sine; beyond it, no unit is scored
  double frontal_turn;                            // likewise; up to it, no threshold is raised
  std::optional<std::size_t> smile, cheek_raise;  // AU12 and AU06, among the units
};

}  // namespace facsfast
