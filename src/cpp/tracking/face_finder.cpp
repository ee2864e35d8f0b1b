#include "tracking/face_finder.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/detectors.hpp"

namespace facsfast {
namespace {

constexpr std::size_t view_side = 128, wide_map = 32, narrow_map = MapMoments::side;
constexpr double below_eyes = 0.6;  // the view's middle, in eye distances
// From a response to a log likelihood. The filter takes 1, since its rigid head fits no face
// exactly.
constexpr float point_gain = 2.5F;
constexpr float doubtful_response = -0.5F;
constexpr double point_error = 0.5;  // pixels
constexpr Camera distant{10'000, 10'000, 0, 0};

std::vector<double> detected_points(const TrackerModel& model) {
  std::vector<double> points;
  for (const std::int32_t index : model.detected) {
    const std::span point = model.faces.points().subspan(3 * static_cast<std::size_t>(index), 3);
    points.insert(points.end(), point.begin(), point.end());
  }
  return points;
}

}  // namespace

FaceFinder::FaceFinder(const TrackerModel& model)
    : model_(&model),
      fit_(model.faces, model.detected),
      filter_(detected_points(model), distant, {.diffusion = 0.01}),
      resampler_(view_side * view_side),
      codes_(view_side, view_side),
      picture_(view_side * view_side),
      maps_(fit_.size() * wide_map * wide_map),
      places_(fit_.size()),
      evidence_(fit_.size()),
      points_(3 * model.faces.size()) {}

// Each point's map is centred on where the pose puts it.
ShapeView FaceFinder::respond(const ImageView& image, const ShapePose& pose, std::size_t map_side) {
  const double eyes = model_->eye_distance;
  const ShapeView view(pose, {0, below_eyes * eyes, 0}, detector_eye_distance / eyes, view_side);
  resampler_.affine(image, view.to_image(), view_side, picture_);
  codes_.encode(picture_);
  fit_.place(view.from_image(pose));
  const auto corner = [&](double centre) {
    const double wanted = std::round(centre - static_cast<double>(map_side - 1) / 2);
    return std::clamp(wanted, 0.0, static_cast<double>(view_side - map_side));
  };
  for (std::size_t i = 0, area = map_side * map_side; i < fit_.size(); ++i) {
    const double left = corner(fit_.position(i)[0]), top = corner(fit_.position(i)[1]);
    places_[i] = {1, 0, left, 0, 1, top};
    model_->detector.respond(
        codes_, i,
        {static_cast<std::size_t>(left), static_cast<std::size_t>(top), map_side, map_side},
        std::span(maps_).subspan(i * area, area));
  }
  return view;
}

void FaceFinder::filter_pose(const ImageView& image, double spread, ShapePose& pose) {
  const ShapeView view = respond(image, pose, wide_map);
  const ShapePose guess = view.from_image(pose);
  filter_.start(
      {guess.rotation, (1 / guess.scale) * Vec3{guess.shift[0], guess.shift[1], distant.fx}},
      spread);
  if (const std::optional found = filter_.step({maps_, wide_map, wide_map, places_})) {
    const auto [x, y, z] = found->translation;
    const double scale = std::clamp(distant.fx / z, guess.scale / 2, guess.scale * 2);
    pose = view.in_image({found->rotation, scale, {scale * x, scale * y}});
  }
}

// Each point's evidence is its map's likelihood within about `deviation` pixels of it, taken as a
// Gaussian (Saragih, Lucey and Cohn 2011). Returns the mean response.
double FaceFinder::weigh_points(double deviation) {
  constexpr std::size_t n = narrow_map;
  double total_response = 0;
  for (std::size_t i = 0; i < fit_.size(); ++i) {
    const auto [x, y] = fit_.position(i) - Vec2{places_[i][2], places_[i][5]};
    const MapMoments m =
        active<DetectorKernels>().moments(&maps_[i * n * n], point_gain, static_cast<float>(x),
                                          static_cast<float>(y), static_cast<float>(deviation));
    const auto floor = static_cast<float>(point_error * point_error);
    const float xx = m.xx + floor, yy = m.yy + floor;
    // A point whose detector sees nothing may be hidden, and follows the others.
    const float trust = 1 / (1 + std::exp(point_gain * (doubtful_response - m.response)));
    const float scale = trust / (xx * yy - m.xy * m.xy);
    evidence_[i] = {scale * yy, -scale * m.xy, scale * xx, scale * (yy * m.x - m.xy * m.y),
                    scale * (xx * m.y - m.xy * m.x)};
    total_response += m.response;
  }
  return total_response / static_cast<double>(fit_.size());
}

double FaceFinder::search(const ImageView& image, ShapePose& pose) {
  pose.weights = {};
  for (const double spread : {0.18, 0.12, 0.08}) filter_pose(image, spread, pose);
  refine(image, pose);
  return refine(image, pose);
}

double FaceFinder::refine(const ImageView& image, ShapePose& pose) {
  const ShapeView view = respond(image, pose, narrow_map);
  ShapePose seen = view.from_image(pose);
  for (const double deviation : {4.0, 3.0, 2.5, 2.0, 1.5, 1.5}) {
    weigh_points(deviation);
    fit_.step(evidence_, 1, seen);
    fit_.place(seen);
  }
  pose = view.in_image(seen);
  return weigh_points(1);
}

std::span<const double> FaceFinder::points(const ShapePose& pose) {
  const std::span placed = fit_.place_all(pose);
  const Vec3 shift{pose.shift[0], pose.shift[1], 0};
  for (std::size_t i = 0; i < points_.size(); ++i) points_[i] = placed[i] + shift[i % 3];
  return points_;
}

}  // namespace facsfast
