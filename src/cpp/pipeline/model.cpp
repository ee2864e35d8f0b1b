#include "facsfast/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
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

UnitModel stored_unit(const NamedArrays& arrays, const std::string& name, std::size_t zones) {
  const auto number = [&](const char* field, auto... if_absent) {
    return stored_number(arrays, (name + "/" + field).c_str(), if_absent...);
  };
  UnitModel unit{name,
                 number("gain"),
                 number("offset"),
                 number("full_score"),
                 {number("rest_quantile"), number("rest_seconds"), number("rest_low"),
                  number("rest_high"), number("rest_default")},
                 number("rest_slope"),
                 number("turn_doubt", 0.0),
                 stored_hmm(arrays, name + "/hmm/"),
                 number("step_seconds"),
                 number("shortest_seconds"),
                 number("wait_seconds", 0.0),
                 number("longest_seconds", std::numeric_limits<double>::infinity()),
                 number("still_score", threshold_score),
                 number("least_peak", threshold_score),
                 {},
                 {},
                 {}};
  require(unit.full_score > 1, "a unit's full_score must exceed 1");
  require(unit.least_peak >= 1, "a unit's least_peak must be at least 1");
  require(unit.rest.quantile >= 0 && unit.rest.quantile <= 1,
          "a unit's rest_quantile must be from 0 to 1");
  require(unit.rest.seconds > 0 && unit.step_seconds > 0 && unit.longest_seconds > 0,
          "a unit's times must be positive");
  require(unit.rest.low <= unit.rest.high, "a unit's rest_low must not exceed its rest_high");
  require(unit.turn_doubt >= 0, "a unit's turn_doubt must not be negative");
  if (const std::string key = name + "/zone"; arrays.contains(key)) {
    unit.zone = static_cast<std::size_t>(stored<std::int32_t>(arrays, key.c_str(), 1)[0]);
    require(*unit.zone < zones, "a unit's zone must be a row of occlusion/zones");
  }
  if (const std::string key = name + "/rival"; arrays.contains(key)) {
    const std::int32_t rival = stored<std::int32_t>(arrays, key.c_str(), 1)[0];
    unit.rival = {static_cast<std::size_t>(rival), number("rival_gain")};
  }
  if (arrays.contains(name + "/lean_noise")) {
    const double most = number("lean_at_rest"), noise = number("lean_noise");
    require(most >= 0 && noise >= 1e-6, "a unit's lean_noise and lean_at_rest must be positive");
    unit.sides = {0, {0.5, unit.rest.seconds, -most, most, 0}, noise};
  }
  return unit;
}

std::variant<Svm, BandedSvm> stored_classifier(const NamedArrays& arrays, std::size_t features) {
  const std::span intercepts = arrays.get<float>("svm/intercepts");
  if (!arrays.contains("svm/vectors") && arrays.contains("svm/runs")) {
    return BandedSvm(features, arrays.get<std::int32_t>("svm/runs"),
                     arrays.get<float>("svm/weights"), intercepts);
  }
  return Svm(stored_kernel(arrays), features, arrays.get<float>("svm/vectors"),
             arrays.get<float>("svm/coefficients"), intercepts);
}

// Names head columns of tables, so they hold nothing that a spreadsheet would act on.
bool is_unit_name(std::string_view name) {
  constexpr std::string_view allowed =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  return !name.empty() && name.find_first_not_of(allowed) == std::string_view::npos;
}

std::vector<UnitModel> stored_units(const NamedArrays& arrays, std::size_t zones) {
  std::vector<UnitModel> units;
  const std::string_view names = arrays.text("units");
  for (std::size_t start = 0; start <= names.size();) {
    const std::string name(names.substr(start, names.find(' ', start) - start));
    require(is_unit_name(name) && std::ranges::count(units, name, &UnitModel::name) == 0,
            "units must be distinct names of letters, digits and underscores");
    require(units.size() < most_units, "the model has more than 256 units");
    units.push_back(stored_unit(arrays, name, zones));
    start += name.size() + 1;
  }
  return units;
}

}  // namespace

Model::Model(const NamedArrays& arrays)
    : features(arrays),
      classifier(stored_classifier(arrays, features.size())),
      units(stored_units(arrays, features.parts() / 2)),
      levels(units.size()),
      widest_turn(stored_number(arrays, "occlusion/widest_turn", 1)),
      frontal_turn(stored_number(arrays, "occlusion/frontal_turn", 0)) {
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (std::optional<SideModel>& sides = units[i].sides) sides->output = levels++;
    const std::optional<UnitModel::Rival>& rival = units[i].rival;
    require(!rival || rival->unit < units.size(), "a unit's rival must be one of the units");
    if (units[i].name == "AU12") smile = i;
    if (units[i].name == "AU06") cheek_raise = i;
  }
  const auto closure = std::ranges::find(units, "AU43", &UnitModel::name);
  const auto blink = std::ranges::find(units, "AU45", &UnitModel::name);
  if (closure != units.end() && blink != units.end() && blink->gain > 0) {
    if (const std::optional<SideModel>& eyes = blink->sides) {
      closure->unevenness = {eyes->output, closure->gain / blink->gain, eyes->noise};
    }
  }
  require_size(arrays.get<float>("svm/intercepts").size(), outputs(), "svm/intercepts");
}

void Model::decide(std::span<const float> sample, std::span<float> margins) const {
  std::visit([&](const auto& machines) { machines.decide(sample, margins); }, classifier);
}

}  // namespace facsfast
