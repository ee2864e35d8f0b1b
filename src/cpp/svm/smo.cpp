// The solver's steps and its stopping rule.
#include "svm/smo.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace facsfast {
namespace {

// Moves a point that left the box along its line back to the edge. On the line, b = a - gap.
void clip_parallel(double& a, double& b, double gap, double a_cost, double b_cost) {
  if (gap > 0 ? b < 0 : a < 0) {
    a = std::max(0.0, gap);
    b = std::max(0.0, -gap);
  }
  const bool a_stops_first = gap > a_cost - b_cost;
  if (a_stops_first ? a > a_cost : b > b_cost) {
    a = a_stops_first ? a_cost : b_cost + gap;
    b = a_stops_first ? a_cost - gap : b_cost;
  }
}

// The same where a + b = total, at the end of the line where a is largest.
void clip_opposed(double& a, double& b, double total, double a_cost) {
  if (total > a_cost ? a > a_cost : b < 0) {
    a = std::min(total, a_cost);
    b = total - a;
  }
}

}  // namespace

Smo::Smo(const KernelFunction& kernel, SampleMatrix samples, std::span<const double> diagonal,
         const SvmSolverSettings& settings, int threads)
    : settings_(settings),
      all_diagonal_(diagonal),
      columns_(kernel, samples, threads),
      cache_(columns_, settings.cache_bytes) {}

SvmSolution Smo::solve(const SvmProblem& problem) {
  start(problem);
  SvmSolution solution;
  const std::size_t count = variables_.size(), period = std::min<std::size_t>(count, 1000);
  for (std::size_t until_shrinking = period + 1;; ++solution.iterations) {
    if (solution.iterations == settings_.most_iterations) {
      solution.converged = false;
      break;
    }
    if (--until_shrinking == 0) {
      until_shrinking = period;
      if (settings_.shrinking) shrink();
    }
    std::size_t faller = choose_faller();
    if (faller == active_) {
      restore_all();
      faller = choose_faller();
      if (faller == active_) break;
      until_shrinking = 1;
    }
    step(extremes_.riser, faller);
  }
  solution.intercept = intercept();
  solution.coefficients.resize(count);
  for (const Variable& v : variables_) solution.coefficients[v.member] = v.sign * v.alpha;
  solution.held_out_margins = margins_of(problem, solution);
  return solution;
}

void Smo::start(const SvmProblem& problem) {
  const std::size_t count = problem.members.size(), size = padded<double>(count);
  columns_.assign(problem.members);
  cache_.reset();
  variables_.resize(count);
  for (auto* values : {&residuals_, &diagonal_, &bound_margins_}) values->assign(size, 0);
  for (auto* flags : {&may_rise_, &may_fall_}) flags->resize(size / 8);
  for (std::size_t i = 0; i < count; ++i) {
    residuals_[i] = std::copysign(1.0, problem.costs[i]);
    variables_[i] = {0, std::abs(problem.costs[i]), residuals_[i], i};
    diagonal_[i] = all_diagonal_[static_cast<std::size_t>(problem.members[i])];
  }
  restored_near_end_ = false;
  guesses_ = good_guesses_ = 0;
  set_active(count);
}

SmoSamples Smo::active_samples() {
  return {active_, residuals_.data(), diagonal_.data(), may_rise_.data(), may_fall_.data()};
}

void Smo::write_flags(std::size_t sample) {
  const auto write = [&](std::uint8_t& byte, bool flag) {
    byte = (byte & ~(1U << sample % 8)) | (static_cast<unsigned>(flag) << sample % 8);
  };
  write(may_rise_[sample / 8], variables_[sample].may_rise());
  write(may_fall_[sample / 8], variables_[sample].may_fall());
}

// active_ if the active samples are optimal.
std::size_t Smo::choose_faller() {
  if (!(extremes_.highest - extremes_.lowest >= settings_.tolerance)) return active_;
  return kernels_.best_faller(active_samples(), extremes_.riser, row(extremes_.riser, active_));
}

void Smo::step(std::size_t riser, std::size_t faller) {
  // Computing either row may overwrite the other, but not once both are new.
  row(faller, active_);
  const float* riser_row = row(riser, active_);
  const float* faller_row = row(faller, active_);
  Variable &up = variables_[riser], &down = variables_[faller];
  const Variable up_before = up, down_before = down;

  const double curvature = diagonal_[riser] + diagonal_[faller] - 2.0 * riser_row[faller];
  const double move =
      (residuals_[riser] - residuals_[faller]) / (curvature > 0 ? curvature : least_curvature);
  up.alpha += up.sign * move;
  down.alpha -= down.sign * move;
  if (up.sign != down.sign) {
    clip_parallel(up.alpha, down.alpha, up_before.alpha - down_before.alpha, up.cost, down.cost);
  } else {
    clip_opposed(up.alpha, down.alpha, up_before.alpha + down_before.alpha, up.cost);
    clip_opposed(down.alpha, up.alpha, up_before.alpha + down_before.alpha, down.cost);
  }
  require_no_overflow(std::isfinite(up.alpha + down.alpha));
  write_flags(riser);
  write_flags(faller);
  extremes_ = kernels_.step(active_samples(), riser_row, up.sign * (up.alpha - up_before.alpha),
                            faller_row, down.sign * (down.alpha - down_before.alpha));

  const auto track_bound = [&](std::size_t sample, const Variable& before) {
    if (!settings_.shrinking || variables_[sample].at_cost() == before.at_cost()) return;
    const double change = (before.at_cost() ? -before.sign : before.sign) * before.cost;
    const std::size_t count = variables_.size();
    kernels_.add_row(row(sample, count), change, count, bound_margins_.data());
  };
  track_bound(riser, up_before);
  track_bound(faller, down_before);
}

// The free samples' mean residual or, without any, the middle of the range that the others allow.
double Smo::intercept() const {
  double sum = 0, count = 0, above = std::numeric_limits<double>::infinity(), below = -above;
  for (std::size_t i = 0; i < active_; ++i) {
    if (variables_[i].is_free()) {
      sum += residuals_[i];
      ++count;
    } else if (variables_[i].may_rise()) {
      below = std::max(below, residuals_[i]);
    } else {
      above = std::min(above, residuals_[i]);
    }
  }
  return count > 0 ? sum / count : (above + below) / 2;
}

}  // namespace facsfast
