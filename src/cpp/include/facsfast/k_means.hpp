// k-means as scikit-learn's KMeans does it by default: greedy k-means++ seeds (Arthur and
// Vassilvitskii 2007), Lloyd's steps, and the best of several runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace facsfast {

struct Clusters {
  std::vector<std::int32_t> seeds;   // runs x clusters: the points that each run started from
  std::vector<double> centres;       // clusters x features
  std::vector<std::int32_t> labels;  // one per point
};

// `points` is points x features. `draws` has a row per run of uniform numbers in [0, 1): one for
// the first seed, and for each further seed one per candidate.
//
// The result does not depend on rounding. After a near tie among seeds it is empty; after a later
// one, or if a cluster lost all its points, it has only the seeds. With `single`, a near tie is a
// choice that float32 would be likely to get wrong.
Clusters k_means(std::span<const double> points, std::size_t features, std::size_t clusters,
                 std::span<const double> draws, std::size_t runs, bool single = false);

}  // namespace facsfast
