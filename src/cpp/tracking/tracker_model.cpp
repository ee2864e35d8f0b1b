#include <algorithm>
#include <utility>

#include "facsfast/tracking.hpp"
#include "pipeline/stored.hpp"

namespace facsfast {

TrackerModel::TrackerModel(const NamedArrays& arrays)
    : faces(arrays.get<double>("shape/points"), arrays.get<float>("shape/faces")),
      changes(arrays.get<double>("shape/points"), arrays.get<float>("shape/changes")),
      eye_distance(stored_number(arrays, "shape/eye_distance")),
      detector(arrays) {
  const auto points = [&](const char* name) {
    const std::span indices = arrays.get<std::int32_t>(name);
    if (!std::ranges::all_of(indices,
                             [&](auto i) { return i >= 0 && std::cmp_less(i, faces.size()); })) {
      throw std::invalid_argument(std::string(name) + " must list points of the shape");
    }
    return std::vector(indices.begin(), indices.end());
  };
  require(eye_distance > 0.1 * faces.radius() && eye_distance < 10 * faces.radius(),
          "shape/eye_distance does not fit shape/points");
  anchors = {points("flow/rigid"), points("flow/flexible"), points("flow/watched")};
  detected = points("snow/points");
  require_size(detected.size(), detector.features(), "snow/points");
  for (const std::string_view name : arrays.names()) {
    if (!name.starts_with("layouts/")) continue;
    std::vector layout = points(std::string(name).c_str());
    const std::size_t size = layout.size();
    layouts[size] = std::move(layout);
  }
}

}  // namespace facsfast
