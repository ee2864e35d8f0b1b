// Probabilities from margins. The tolerances are libsvm's, whose iterations stop well short of
// the optimum: others would give other digits.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "facsfast/svm_one_vs_one.hpp"
#include "runtime/checks.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

// Of a sigmoid against smoothed labels, with derivatives by its slope (a) and offset (b).
struct CrossEntropy {
  double value = 0, a = 0, b = 0, aa = 1e-12, ab = 0, bb = 1e-12;

  void add(std::span<const double> margins, double target, double slope, double offset) {
    for (const double margin : margins) {
      const double z = slope * margin + offset, small = std::exp(-std::abs(z));
      const double probability = (z >= 0 ? small : 1) / (1 + small);
      const double error = target - probability, bend = small / ((1 + small) * (1 + small));
      value += (z >= 0 ? target : target - 1) * z + std::log(1 + small);
      a += margin * error;
      b += error;
      aa += margin * margin * bend;
      ab += margin * bend;
      bb += bend;
    }
  }
};

// Minimises p' Q p over p that sum to one, a coordinate at a time. Within a sweep p and Q p are
// left unnormalised, and `total` is the sum of p.
void minimise_disagreement(const double* q, std::size_t classes, double* qp, double* p) {
  const double tolerance = 0.005 / static_cast<double>(classes);
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  std::fill_n(qp, classes, 0.0);
  const auto add_column = [&](std::size_t i, double weight) {
    for (std::size_t j = 0; j < classes; ++j) qp[j] += weight * q[i * classes + j];
  };
  for (std::size_t i = 0; i < classes; ++i) add_column(i, p[i]);
  for (std::size_t sweep = 0; sweep < std::max<std::size_t>(100, classes); ++sweep) {
    double pqp = std::inner_product(p, p + classes, qp, 0.0), total = 1;
    const auto balanced = [&](double value) { return std::abs(value - pqp) < tolerance; };
    if (std::all_of(qp, qp + classes, balanced)) return;
    for (std::size_t i = 0; i < classes; ++i) {
      const double own = q[i * classes + i], change = (pqp / total - qp[i]) * (1 / own);
      pqp += change * (change * own + 2 * qp[i]);
      p[i] += change;
      total += change;
      add_column(i, change);
    }
    const double scale = 1 / total;
    for (std::size_t i = 0; i < classes; ++i) {
      p[i] *= scale;
      qp[i] *= scale;
    }
  }
}

}  // namespace

void couple_probabilities(std::span<const double> margins, std::size_t classes,
                          std::span<const double> slopes, std::span<const double> offsets,
                          std::span<double> probabilities) {
  require(classes >= 2 && probabilities.size() % classes == 0,
          "probabilities must hold whole rows of classes");
  const std::size_t pairs = pair_count(classes), count = probabilities.size() / classes;
  require_size(margins.size(), count * pairs, "margins");
  require_size(slopes.size(), pairs, "slopes");
  require_size(offsets.size(), pairs, "offsets");
  constexpr std::size_t block = 256;
  const std::size_t blocks = (count + block - 1) / block;
  const int threads = threads_for(blocks, 15 * static_cast<double>(margins.size()));
  parallel_for(blocks, threads, [&](std::size_t task, std::size_t) {
    std::vector<double> q(classes * classes), qp(classes);
    for (std::size_t s = task * block; s < std::min(count, (task + 1) * block); ++s) {
      std::ranges::fill(q, 0.0);
      for (std::size_t i = 0, pair = 0; i < classes; ++i) {
        for (std::size_t j = i + 1; j < classes; ++j, ++pair) {
          const double z = slopes[pair] * margins[s * pairs + pair] + offsets[pair];
          const double wins = std::clamp(1 / (1 + std::exp(z)), 1e-7, 1 - 1e-7), loses = 1 - wins;
          q[i * classes + i] += loses * loses;
          q[j * classes + j] += wins * wins;
          q[i * classes + j] = q[j * classes + i] = -wins * loses;
        }
      }
      minimise_disagreement(q.data(), classes, qp.data(), &probabilities[s * classes]);
    }
  });
}

std::array<double, 2> fit_sigmoid(std::span<const double> positive_margins,
                                  std::span<const double> negative_margins) {
  const auto positives = static_cast<double>(positive_margins.size());
  const auto negatives = static_cast<double>(negative_margins.size());
  const auto loss_at = [&](double slope, double offset) {
    CrossEntropy loss;
    loss.add(positive_margins, (positives + 1) / (positives + 2), slope, offset);
    loss.add(negative_margins, 1 / (negatives + 2), slope, offset);
    return loss;
  };
  double slope = 0, offset = std::log((negatives + 1) / (positives + 1));
  CrossEntropy loss = loss_at(slope, offset);
  // Newton's method, halving each step until it gains enough.
  for (int i = 0; i < 100 && std::max(std::abs(loss.a), std::abs(loss.b)) >= 1e-5; ++i) {
    const double determinant = loss.aa * loss.bb - loss.ab * loss.ab;
    double slope_step = (loss.ab * loss.b - loss.bb * loss.a) / determinant;
    double offset_step = (loss.ab * loss.a - loss.aa * loss.b) / determinant;
    for (int halvings = 0;; ++halvings, slope_step /= 2, offset_step /= 2) {
      if (halvings > 33) return {slope, offset};
      const CrossEntropy tried = loss_at(slope + slope_step, offset + offset_step);
      if (tried.value < loss.value + 1e-4 * (loss.a * slope_step + loss.b * offset_step)) {
        loss = tried;
        break;
      }
    }
    slope += slope_step;
    offset += offset_step;
  }
  return {slope, offset};
}

}  // namespace facsfast
