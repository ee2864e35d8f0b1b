// A particle filter whose likelihood comes from the image (Bartlett et al. 2001, section 9.2): a
// particle's log likelihood is the sum of the detectors' responses at its projected points.
//
// Such a likelihood is far sharper than the head's motion, so it is brought in by stages. After
// each, the particles are resampled, and shaken within their own covariance (Liu and West 2001).
// Points, cameras and poses are as in pose.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "facsfast/image.hpp"
#include "facsfast/pose.hpp"

namespace facsfast {

// One map for each point. Beyond its map, a point gets the least response in it.
struct ResponseMaps {
  std::span<const float> values;   // points x rows x columns
  std::size_t rows, columns;       // at least 2 each
  std::span<const Affine> places;  // from each map's pixels to the image's
};

struct ImageFilterSettings {
  std::size_t particles = 256;  // 16 to 1,000,000
  std::uint64_t seed = 0;
  // The deviation of a frame's unforeseen motion: in radians, in radii of the head, and as a share
  // of its distance.
  double diffusion = 0.06;
};

// Follows one head on one thread. Only its constructor allocates.
class ImageParticleFilter {
 public:
  ImageParticleFilter(std::span<const double> points_3d, const Camera& camera,
                      const ImageFilterSettings& settings = {});
  ImageParticleFilter(ImageParticleFilter&&) noexcept;
  ~ImageParticleFilter();

  std::size_t size() const;  // points

  // Scatters the particles around a guess, by `spread` in the units of the diffusion. Without this,
  // the first step starts from the maps' peaks or from the points, and gives nullopt if those fix
  // no pose.
  void start(const Pose& guess, double spread);

  std::optional<Pose> step(const ResponseMaps& maps);

  // For Gaussian evidence instead. `covariances` is n x 2 x 2, in square pixels.
  std::optional<Pose> step(std::span<const double> points_2d, std::span<const double> covariances);

 private:
  class Cloud;
  std::unique_ptr<Cloud> cloud_;
};

}  // namespace facsfast
