#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "facsfast/pose.hpp"
#include "pose/head_dynamics.hpp"
#include "pose/landmark_noise.hpp"
#include "pose/local_fit.hpp"
#include "pose/orthogonal_iteration.hpp"
#include "pose/particle_cloud.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr double longest_move = 0.5;      // as an offset; a longer one is a jump
constexpr std::size_t longest_gap = 2;    // coasted frames that a track survives
constexpr std::size_t audit_period = 32;  // frames between searches for a better minimum

}  // namespace

// Inside, the head is centred on its centroid and has a radius of 1.
class ParticleFilter::Track {
 public:
  Track(std::span<const double> points_3d, const Camera& camera,
        const ParticleFilterSettings& settings)
      : points_(points_3d.size()),
        cloud_(settings),
        fit_(points_3d.size() / 3),
        rival_(points_3d.size() / 3),
        noise_(points_3d.size() / 3) {
    set_points(points_3d);
    set_camera(camera);
  }

  TrackingState state() const { return state_; }

  void set_camera(const Camera& camera) {
    require_camera(camera);
    camera_ = camera;
  }

  void set_points(std::span<const double> points_3d) {
    require_size(points_3d.size(), points_.size(), "points_3d");
    require_points_3d(points_3d);
    // The pose is kept as it appears, so moving or scaling the whole model disturbs nothing.
    frame_ = centre_head(points_3d, points_);
  }

  void reset() {
    state_ = TrackingState::waiting;
    cloud_.reseed();
  }

  std::optional<Pose> step(std::span<const double> points_2d) {
    const Observation observation(points_, points_2d, camera_);
    if (!observation.determines_pose() || !follow(observation)) {
      if (state_ == TrackingState::waiting) return std::nullopt;
      coast();
    }
    return frame_.restored(pose_);
  }

 private:
  // False if no pose could be found.
  bool follow(const Observation& observation) {
    const Pose predicted = moved(pose_, dynamics_.velocity());
    const bool held = state_ != TrackingState::waiting && gap_ <= longest_gap &&
                      fit_.refine(observation, predicted, noise_.relative()) && !jumped(predicted);
    const bool found = (!held || in_doubt(observation)) &&
                       rival_.refine(observation, orthogonal_iteration(observation), least_noise);
    if (found && (!held || rival_wins(observation))) {
      std::swap(fit_, rival_);
      start(observation);
    } else if (held) {
      update(observation, predicted);
    }
    return found || held;
  }

  // Whether the fit is further from the prediction than either a head or the noise can move it.
  bool jumped(const Pose& predicted) const {
    const Offset move = offset_between(predicted, fit_.anchor) + fit_.minimum;
    const double square = dot(move, move);
    if (square < longest_move * longest_move) return false;
    return !(square < 4 && dot(move, fit_.information * move) < 50 * noise_.variance());
  }

  // Whether the fit may have slid into a wrong minimum.
  bool in_doubt(const Observation& observation) const {
    const bool poor = fit_.misfit > 0.02 * observation.spread_2d();
    return !fit_.converged || poor || age_ % audit_period == 1 ||
           clearly_worse_than(noise_.usual_misfit(), noise_.variance(), observation);
  }

  bool rival_wins(const Observation& observation) const {
    const double variance =
        std::min(noise_.variance(), LandmarkNoise::most_plausible(observation, rival_));
    return clearly_worse_than(rival_.misfit, variance, observation);
  }

  // By more than noise of this variance, or a change in the shape's mismatch, would explain.
  bool clearly_worse_than(double misfit, double variance, const Observation& observation) const {
    const double excess = observation.degrees_of_freedom() * (fit_.misfit - misfit);
    return fit_.misfit > 1.25 * misfit &&
           excess > 25 * std::max(variance, LandmarkNoise::least_variance(observation));
  }

  // The first particles are drawn under a prior so broad that only the frame counts.
  void start(const Observation& observation) {
    dynamics_ = {};
    noise_.reset();
    noise_.update(observation, fit_);
    cloud_.collapse();
    advance(observation, fit_.minimum, plus_diagonal({}, longest_move * longest_move));
    state_ = TrackingState::started;
    age_ = 1;
  }

  void update(const Observation& observation, const Pose& predicted) {
    noise_.update(observation, fit_);
    const Offset prediction = offset_between(fit_.anchor, predicted);
    const Mat6 diffusion =
        dynamics_.diffusion(fit_.minimum - prediction, noise_.variance() * fit_.covariance);
    const auto [mean, trusted] = advance(observation, prediction, diffusion);
    dynamics_.learn(mean - prediction, trusted);
    state_ = TrackingState::tracking;
    ++age_;
  }

  struct Outcome {
    Offset mean;     // from the anchor
    Offset trusted;  // the correction, times the share that the frame has in the proposal
  };

  // Blind diffusion would waste nearly every particle in six dimensions. Each is drawn instead
  // from its own diffusion times the linearised likelihood; its weight then makes up the
  // difference from the exact one (Doucet, Godsill and Andrieu 2000).
  Outcome advance(const Observation& observation, const Offset& prediction, const Mat6& diffusion) {
    const Mat6 prior = whitener(diffusion);
    const Mat6 evidence = (1 / noise_.variance()) * fit_.information;
    const Mat6 proposal = whitener(gram(prior) + evidence);
    ParticleStep step;
    narrow(prediction, step.prediction);
    narrow(prior, step.prior);
    narrow(proposal, step.proposal);
    const Mat6 gain = product(gram(proposal), evidence);
    narrow(gain, step.gain);
    narrow(gain * fit_.minimum, step.pull);
    narrow(fit_.anchor.translation, step.centre);
    step.points = fit_.points.data();
    step.point_count = observation.count();
    step.aspect = static_cast<float>(observation.aspect());
    step.inverse_noise = static_cast<float>(1 / std::sqrt(noise_.variance()));
    Offset mean = cloud_.advance(step);
    pose_ = moved(fit_.anchor, mean);
    if (!in_front(pose_, {}) || !observation.all_in_front(pose_)) {  // only on senseless points
      cloud_.collapse();
      mean = {};
      pose_ = fit_.anchor;
    }
    gap_ = 0;
    return {mean, gain * (mean - prediction)};
  }

  void coast() {
    const Pose predicted = moved(pose_, dynamics_.velocity());
    bool possible = true;
    for (std::size_t i = 0; i < points_.size() / 3; ++i) {
      possible &= in_front(predicted, point_at(points_, i));
    }
    if (possible) pose_ = predicted;
    dynamics_.coast();
    state_ = TrackingState::coasting;
    ++gap_;
  }

  std::vector<double> points_;
  HeadFrame frame_;
  Camera camera_{};
  ParticleCloud cloud_;
  LocalFit fit_, rival_;  // from the prediction, and from orthogonal iteration
  LandmarkNoise noise_;
  HeadDynamics dynamics_;
  Pose pose_{};
  TrackingState state_ = TrackingState::waiting;
  std::size_t age_ = 0, gap_ = 0;
};

ParticleFilter::ParticleFilter(std::span<const double> points_3d, const Camera& camera,
                               ParticleFilterSettings settings) {
  require_points_3d(points_3d);
  track_ = std::make_unique<Track>(points_3d, camera, settings);
}

ParticleFilter::ParticleFilter(ParticleFilter&&) noexcept = default;
ParticleFilter& ParticleFilter::operator=(ParticleFilter&&) noexcept = default;
ParticleFilter::~ParticleFilter() = default;

void ParticleFilter::set_points(std::span<const double> points_3d) {
  track_->set_points(points_3d);
}
void ParticleFilter::set_camera(const Camera& camera) { track_->set_camera(camera); }
void ParticleFilter::reset() { track_->reset(); }
TrackingState ParticleFilter::state() const { return track_->state(); }

std::optional<Pose> ParticleFilter::step(std::span<const double> points_2d) {
  return track_->step(points_2d);
}

}  // namespace facsfast
