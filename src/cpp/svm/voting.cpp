// From the margins of pairs to a class, or to a score for each class.
#include <algorithm>
#include <cmath>
#include <vector>

#include "facsfast/svm_one_vs_one.hpp"
#include "runtime/checks.hpp"

namespace facsfast {

void elect_classes(std::span<const double> margins, std::size_t classes,
                   std::span<std::int64_t> winners) {
  require(classes >= 2, "classes must be at least 2");
  require_size(margins.size(), winners.size() * pair_count(classes), "margins");
  std::vector<double> votes(classes);
  const double* margin = margins.data();
  for (std::int64_t& winner : winners) {
    std::ranges::fill(votes, 0);
    for (std::size_t first = 0; first < classes; ++first) {
      double won = 0;
      for (std::size_t second = first + 1; second < classes; ++second) {
        const auto vote = static_cast<double>(static_cast<int>(*margin++ > 0));
        won += vote;
        votes[second] += 1 - vote;
      }
      votes[first] += won;
    }
    winner = std::ranges::max_element(votes) - votes.begin();
  }
}

void score_classes(std::span<const double> margins, std::size_t classes, std::span<double> scores) {
  require(classes >= 2 && scores.size() % classes == 0, "scores must hold whole rows of classes");
  require_size(margins.size(), scores.size() / classes * pair_count(classes), "margins");
  std::vector<double> sums(classes);
  const double* margin = margins.data();
  std::ranges::fill(scores, 0.0);
  for (std::size_t start = 0; start < scores.size(); start += classes) {
    double* votes = &scores[start];
    std::ranges::fill(sums, 0.0);
    for (std::size_t first = 0; first < classes; ++first) {
      double won = votes[first], sum = sums[first];
      for (std::size_t second = first + 1; second < classes; ++second, ++margin) {
        const auto vote = static_cast<double>(static_cast<int>(*margin >= 0));
        won += vote;
        votes[second] += 1 - vote;
        sum += *margin;
        sums[second] -= *margin;
      }
      votes[first] = won + sum / (3 * (std::abs(sum) + 1));
    }
  }
}

}  // namespace facsfast
