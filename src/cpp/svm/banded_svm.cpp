#include "facsfast/banded_svm.hpp"

#include <algorithm>
#include <utility>

#include "kernels/svm.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

BandedSvm::BandedSvm(std::size_t features, std::span<const std::int32_t> runs,
                     std::span<const float> weights, std::span<const float> intercepts)
    : features_(features),
      ends_(intercepts.size()),
      intercepts_(intercepts.begin(), intercepts.end()) {
  constexpr std::size_t block = padded<float>(1);
  require(features >= block, "a banded SVM needs at least 16 features");
  require(runs.size() % 3 == 0 && std::ranges::all_of(runs, [](auto n) { return n >= 0; }),
          "runs must be rows of output, first feature and length");
  require_finite(weights, "weights");
  require_finite(intercepts, "intercepts");
  for (std::size_t previous = 0; !runs.empty(); runs = runs.subspan(3)) {
    const auto output = static_cast<std::size_t>(runs[0]);
    const auto first = static_cast<std::size_t>(runs[1]),
               length = static_cast<std::size_t>(runs[2]);
    require(std::exchange(previous, output) <= output && output < outputs() &&
                first + length <= features && length <= weights.size(),
            "runs must be in order of output, and lie within the features and the weights");
    for (std::size_t done = 0; done < length; done += block) {
      const std::size_t start = std::min(first + done, features - block);
      starts_.push_back(static_cast<std::uint32_t>(start));
      weights_.resize(weights_.size() + block);
      std::ranges::copy(weights.subspan(done, std::min(block, length - done)),
                        &weights_[weights_.size() - block + (first + done - start)]);
    }
    weights = weights.subspan(length);
    ends_[output] = starts_.size();
  }
  require(weights.empty(), "there are more weights than the runs hold");
  for (std::size_t i = 1; i < outputs(); ++i) ends_[i] = std::max(ends_[i], ends_[i - 1]);
}

void BandedSvm::decide(std::span<const float> sample, std::span<float> margins) const {
  require_size(sample.size(), features_, "sample");
  require_size(margins.size(), outputs(), "margins");
  const auto& kernels = active<SvmKernels>();
  for (std::size_t output = 0, first = 0; output < outputs(); first = ends_[output++]) {
    margins[output] =
        intercepts_[output] + kernels.block_products(sample.data(),
                                                     weights_.data() + first * padded<float>(1),
                                                     starts_.data() + first, ends_[output] - first);
  }
}

}  // namespace facsfast
