#include "facsfast/image_filter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "kernels/image_particles.hpp"
#include "kernels/resample.hpp"
#include "pose/observation.hpp"
#include "pose/orthogonal_iteration.hpp"
#include "pose/pose_offset.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr int most_stages = 60;
constexpr double stage_size = 2;     // by how much the mean particle's log weight trails the best's
constexpr double kept = 0.6;         // of a particle's distance from the mean, as it is shaken
constexpr double persistence = 0.7;  // of the velocity
constexpr double first_spread = 0.15;
constexpr std::size_t spare_noise = 8192;

std::size_t checked_count(const ImageFilterSettings& settings) {
  require(settings.particles >= 16 && settings.particles <= 1'000'000,
          "n_particles must be from 16 to 1,000,000");
  require(settings.diffusion > 0 && settings.diffusion <= 1, "diffusion must be above 0, up to 1");
  return padded<float>(settings.particles);
}

}  // namespace

// Inside, the head is centred on its centroid and has a radius of 1.
class ImageParticleFilter::Cloud {
 public:
  Cloud(std::span<const double> points_3d, const Camera& camera,
        const ImageFilterSettings& settings)
      : count_(checked_count(settings)),
        diffusion_(settings.diffusion),
        head_(points_3d.size()),
        peaks_(points_3d.size() / 3 * 2),
        camera_(camera),
        watched_(points_3d.size() / 3),
        particles_(6 * count_),
        children_(particles_.size()),
        weights_(count_),
        noise_(count_ + spare_noise),
        random_(settings.seed) {
    require_points_3d(points_3d);
    require_camera(camera);
    frame_ = centre_head(points_3d, head_);
    // Drawing normal numbers would cost more than all the rest, so each stage reads from a table.
    for (float& value : noise_) {
      const double radius = std::sqrt(-2 * std::log(1 - uniform()));
      value = static_cast<float>(radius * std::cos(2 * std::numbers::pi * uniform()));
    }
  }

  std::size_t size() const { return watched_.size(); }

  void start(const Pose& guess, double spread) {
    require(spread >= 0 && spread <= 1, "spread must be from 0 to 1");
    const Pose pose = frame_.centred(guess);
    require(std::isfinite(norm(pose.translation)) && pose.translation[2] > 0,
            "the guess must be finite, and in front of the camera");
    scatter(pose, spread);
  }

  std::optional<Pose> step(const ResponseMaps& maps) {
    const std::size_t area = maps.rows * maps.columns;
    require(std::min(maps.rows, maps.columns) >= 2 &&
                std::max(maps.rows, maps.columns) <= largest_image_side,
            "the maps' sides must be from 2 to 32,768");
    require_size(maps.values.size(), watched_.size() * area, "maps");
    require_size(maps.places.size(), watched_.size(), "places");
    require_finite(maps.values, "maps");
    for (std::size_t i = 0; i < watched_.size(); ++i) {
      const std::span map = maps.values.subspan(i * area, area);
      const auto [a, b, x, c, d, y] = maps.places[i];
      const double inverse = 1 / (a * d - b * c);
      require(std::isnormal(inverse) && std::isfinite(x + y), "places must be invertible");
      const Interval range = active<ResampleKernels>().extent(map.data(), area);
      watch(watched_[i], inverse * std::array{d, -b, -c, a}, x, y, map.data(), range.low);
      if (pose_) continue;
      const auto peak = static_cast<std::size_t>(std::ranges::max_element(map) - map.begin());
      const std::size_t row = peak / maps.columns, column = peak % maps.columns;
      const Vec3 at{static_cast<double>(column), static_cast<double>(row), 1};
      peaks_[2 * i] = range.high > range.low ? dot({a, b, x}, at) : std::nan("");
      peaks_[2 * i + 1] = dot({c, d, y}, at);
    }
    return advance(peaks_, maps.rows, maps.columns);
  }

  std::optional<Pose> step(std::span<const double> points_2d, std::span<const double> covariances) {
    require_size(points_2d.size(), peaks_.size(), "points_2d");
    require_size(covariances.size(), 4 * watched_.size(), "covariances");
    for (std::size_t i = 0; i < watched_.size(); ++i) {
      const double x = points_2d[2 * i], y = points_2d[2 * i + 1];
      watched_[i] = {};
      if (std::isnan(x) || std::isnan(y)) continue;
      require(std::isfinite(x + y), "points_2d must be finite or NaN");
      const double* c = &covariances[4 * i];
      const double slope = c[1] / c[0], rest = c[3] - slope * c[1];
      require(c[0] > 1e-12 && rest > 1e-12 && std::isfinite(c[0] + rest) &&
                  std::abs(c[1] - c[2]) <= 1e-6 * (c[0] + c[3]),
              "covariances must be symmetric and positive definite");
      const double down = 1 / std::sqrt(rest);
      watch(watched_[i], {1 / std::sqrt(c[0]), 0, -slope * down, down}, x, y, nullptr, 0);
    }
    return advance(points_2d, 0, 0);
  }

 private:
  double uniform() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

  // `matrix` takes a pixel's offset from (x, y) to the point's own coordinates.
  void watch(WatchedPoint& point, const std::array<double, 4>& matrix, double x, double y,
             const float* map, float least) const {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      float* const row = axis == 0 ? point.across : point.down;
      const double a = matrix[2 * axis], b = matrix[2 * axis + 1];
      row[0] = static_cast<float>(a * camera_.fx);
      row[1] = static_cast<float>(b * camera_.fy);
      row[2] = static_cast<float>(a * (camera_.cx - x) + b * (camera_.cy - y));
    }
    point.map = map;
    point.least = least;
  }

  void scatter(const Pose& pose, double spread) {
    pose_ = pose;
    velocity_ = {};
    fresh_ = true;
    shake(0, {}, plus_diagonal({}, spread * spread + 1e-12));
  }

  void shake(double keep, const Offset& shift, const Mat6& covariance) {
    Shake by;
    by.keep = static_cast<float>(keep);
    narrow(shift, by.shift);
    // W C W^T = I, so C W^T is a root of C.
    const Mat6 w = whitener(covariance);
    for (std::size_t i = 0; i < 36; ++i) {
      double sum = 0;
      for (std::size_t k = 0; k < 6; ++k) sum += covariance[i / 6 * 6 + k] * w[i % 6 * 6 + k];
      by.root[i] = static_cast<float>(sum);
    }
    constexpr std::size_t stretch = spare_noise / 6;
    for (std::size_t k = 0; k < 6; ++k) by.noise[k] = &noise_[k * stretch + random_() % stretch];
    active<ImageParticleKernels>().shake(by, particles_.data(), count_);
  }

  // Systematically: children sit at equal steps along the cumulative weight.
  void resample() {
    const double step = 1 / static_cast<double>(count_);
    double ahead = uniform() * step - weights_[0];
    for (std::size_t child = 0, parent = 0; child < count_; ++child, ahead += step) {
      while (ahead > 0 && parent + 1 < count_) ahead -= weights_[++parent];
      for (std::size_t k = 0; k < 6; ++k) {
        children_[k * count_ + child] = particles_[k * count_ + parent];
      }
    }
    particles_.swap(children_);
  }

  std::optional<Pose> advance(std::span<const double> points_2d, std::size_t rows,
                              std::size_t columns) {
    if (!pose_) {
      const Observation observation(head_, points_2d, camera_);
      if (!observation.determines_pose()) return {};
      scatter(orthogonal_iteration(observation), first_spread);
    }
    const Pose anchor = moved(pose_.value_or(Pose{}), velocity_);
    shake(1, {}, plus_diagonal({}, diffusion_ * diffusion_));
    ImageEvidence evidence{{}, watched_.data(), watched_.size(), rows, columns};
    narrow(anchor.translation, evidence.centre);
    for (std::size_t i = 0; i < watched_.size(); ++i) {
      narrow(anchor.rotation * point_at(head_, i), watched_[i].place);
    }
    const Offset mean = anneal(evidence);
    velocity_ = std::exchange(fresh_, false) ? Offset{} : persistence * (velocity_ + mean);
    pose_ = moved(anchor, mean);
    return frame_.restored(*pose_);
  }

  // Returns the particles' mean, and leaves them centred on 0.
  Offset anneal(const ImageEvidence& evidence) {
    const auto& kernels = active<ImageParticleKernels>();
    Offset mean{};
    double left = 1;
    for (int stage = 1; left > 0; ++stage) {
      const double lag = -kernels.weigh(evidence, particles_.data(), count_, weights_.data());
      const double share = lag * left > stage_size ? stage_size / lag : left;
      left = stage < most_stages ? left - share : 0;
      const Spread spread =
          kernels.temper(static_cast<float>(share), particles_.data(), count_, weights_.data());
      Mat6 covariance;
      std::ranges::copy(spread.mean, mean.begin());
      std::ranges::copy(spread.covariance, covariance.begin());
      resample();
      shake(kept, (left > 0 ? 1 - kept : -kept) * mean,
            plus_diagonal((1 - kept * kept) * covariance, 1e-10));
    }
    return mean;
  }

  std::size_t count_;
  double diffusion_;
  std::vector<double> head_, peaks_;
  HeadFrame frame_;
  Camera camera_;
  std::vector<WatchedPoint> watched_;
  AlignedVector<float> particles_, children_, weights_, noise_;
  std::mt19937_64 random_;
  std::optional<Pose> pose_;
  Offset velocity_{};
  bool fresh_ = false;
};

ImageParticleFilter::ImageParticleFilter(std::span<const double> points_3d, const Camera& camera,
                                         const ImageFilterSettings& settings)
    : cloud_(std::make_unique<Cloud>(points_3d, camera, settings)) {}
ImageParticleFilter::ImageParticleFilter(ImageParticleFilter&&) noexcept = default;
ImageParticleFilter::~ImageParticleFilter() = default;

std::size_t ImageParticleFilter::size() const { return cloud_->size(); }
void ImageParticleFilter::start(const Pose& guess, double spread) { cloud_->start(guess, spread); }
std::optional<Pose> ImageParticleFilter::step(const ResponseMaps& maps) {
  return cloud_->step(maps);
}
std::optional<Pose> ImageParticleFilter::step(std::span<const double> points_2d,
                                              std::span<const double> covariances) {
  return cloud_->step(points_2d, covariances);
}

}  // namespace facsfast
