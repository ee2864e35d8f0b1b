#include "facsfast/model.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include "pipeline/stored.hpp"

namespace facsfast {
namespace {

constexpr std::size_t most_units = 256;

SvmKernel stored_kernel(const NamedArrays& arrays) {
  return {svm_kernel_named(arrays.text("svm/kernel")), stored_number(arrays, "svm/gamma"),
          stored_number(arrays, "svm/constant"),
          static_cast<int>(stored_count(arrays, "svm/degree"))};
}

Hmm stored_hmm(const NamedArrays& arrays, const std::string& prefix) {
  const auto copy = [&](const char* name) {
    const std::span values = arrays.get<double>(prefix + name);
    return std::vector(values.begin(), values.end());
  };
  const std::span shape = arrays.shape(prefix + "means");
  require(shape.size() == 3 && shape[0] >= 2 && shape[2] == 2,
          "a unit's HMM needs two or more states, and two features");
  return Hmm({shape[0], shape[1], shape[2], copy("start"), copy("transitions"), copy("weights"),
              copy("means"), copy("variances")});
}

UnitModel stored_unit(const NamedArrays& arrays, const std::string& name) {
  const auto number = [&](const char* field) {
    return stored_number(arrays, (name + "/" + field).c_str());
  };
  UnitModel unit{name,
                 number("gain"),
                 number("offset"),
                 number("full_score"),
                 number("rest_quantile"),
                 number("rest_seconds"),
                 number("rest_low"),
                 number("rest_high"),
                 number("rest_default"),
                 number("rest_slope"),
                 stored_hmm(arrays, name + "/hmm/"),
                 number("step_seconds"),
                 number("shortest_seconds")};
  require(unit.full_score > 1, "a unit's full_score must exceed 1");
  require(unit.rest_quantile >= 0 && unit.rest_quantile <= 1,
          "a unit's rest_quantile must be from 0 to 1");
  require(unit.rest_seconds > 0 && unit.step_seconds > 0, "a unit's times must be positive");
  require(unit.rest_low <= unit.rest_high, "a unit's rest_low must not exceed its rest_high");
  return unit;
}

// Names head columns of tables, so they hold nothing that a spreadsheet would act on.
bool is_unit_name(std::string_view name) {
  constexpr std::string_view allowed =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  return !name.empty() && name.find_first_not_of(allowed) == std::string_view::npos;
}

std::vector<UnitModel> stored_units(const NamedArrays& arrays) {
  std::vector<UnitModel> units;
  const std::string_view names = arrays.text("units");
  for (std::size_t start = 0; start <= names.size();) {
    const std::string name(names.substr(start, names.find(' ', start) - start));
    require(is_unit_name(name) && std::ranges::count(units, name, &UnitModel::name) == 0,
            "units must be distinct names of letters, digits and underscores");
    require(units.size() < most_units, "the model has more than 256 units");
    units.push_back(stored_unit(arrays, name));
    start += name.size() + 1;
  }
  return units;
}

}  // namespace

Model::Model(const NamedArrays& arrays)
    : features(arrays),
      classifier(stored_kernel(arrays), features.size(), arrays.get<float>("svm/vectors"),
                 arrays.get<float>("svm/coefficients"), arrays.get<float>("svm/intercepts")),
      units(stored_units(arrays)) {
  require_size(classifier.outputs(), units.size(), "svm/intercepts");
}

}  // namespace facsfast
