// The pose of a rigid head from the image positions of known 3D points (report 5.1.2):
//
//   (X, Y, Z) = R p + t,   pixel = (fx X / Z + cx, fy Y / Z + cy).
//
// The camera's axes are x right, y down and z away; t is in the units of the 3D points.
// points_3d is n x 3 and finite, with 4 <= n <= 1,000,000. points_2d is n x 2, in pixels; NaN in
// either coordinate marks a missing point. Other sizes, infinity, and pixels more than 1e6 focal
// lengths from the centre throw std::invalid_argument.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace facsfast {

struct Camera {
  double fx, fy, cx, cy;  // pixels; fx and fy are positive
};

struct Pose {
  std::array<double, 9> rotation;  // row-major
  std::array<double, 3> translation;

  // Radians, with R = Rx(pitch) Ry(yaw) Rz(roll) and |yaw| <= pi / 2.
  double pitch() const;
  double yaw() const;
  double roll() const;
};

// The pose in front of the camera that brings the points closest to their lines of sight (Lu,
// Hager and Mjolsness 2000). Throws std::invalid_argument unless 4 points are visible, and they
// lie on one line neither in space nor in the image. Allocates nothing.
Pose orthogonal_iteration(std::span<const double> points_3d, std::span<const double> points_2d,
                          const Camera& camera);

struct ParticleFilterSettings {
  std::size_t particles = 100;  // at most 10,000,000
  std::uint64_t seed = 0;
};

// What the last step did.
enum class TrackingState {
  waiting,   // nothing yet: there has been no usable frame
  started,   // found the head afresh: the first frame, or after a jump, a cut or a gap
  tracking,  // followed it from the frame before
  coasting,  // saw too little, and extrapolated
};

// Follows a head through consecutive frames. Each particle is a translation and a quaternion, with
// the likelihood exp(-squared reprojection error / 2 sigma^2); the pose is their weighted mean.
// The noise sigma and the head's dynamics are learnt from the frames.
class ParticleFilter {
 public:
  ParticleFilter(std::span<const double> points_3d, const Camera& camera,
                 ParticleFilterSettings settings = {});
  ParticleFilter(ParticleFilter&&) noexcept;
  ParticleFilter& operator=(ParticleFilter&&) noexcept;
  ~ParticleFilter();

  // These keep the track, and allocate nothing. The number of points cannot change.
  void set_points(std::span<const double> points_3d);
  void set_camera(const Camera& camera);

  // The next step starts afresh, exactly as a new filter's would.
  void reset();

  // Allocates nothing. A frame with fewer than 4 points, or collapsed or collinear ones, coasts;
  // before any start it gives nullopt.
  std::optional<Pose> step(std::span<const double> points_2d);

  TrackingState state() const;

 private:
  class Track;
  std::unique_ptr<Track> track_;
};

}  // namespace facsfast
