#include "facsfast/factor_analyser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/factors.hpp"
#include "rbf/packed_cholesky.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

constexpr std::size_t solution_step = padded<double>(1);

}  // namespace

FactorAnalyser::FactorAnalyser(std::span<const float> mean, std::span<const float> loadings,
                               std::span<const float> variances)
    : factors_(mean.empty() ? 0 : loadings.size() / mean.size()),
      width_(padded<float>(factors_)),
      mean_(mean.begin(), mean.end()) {
  require(factors_ >= 1 && factors_ <= most_factors && size() <= 10'000'000,
          "loadings must have from 1 to 256 factors, for at most 10 million values");
  require_size(loadings.size(), size() * factors_, "loadings");
  require_size(variances.size(), size(), "variances");
  require_finite(mean, "mean");
  require_finite(variances, "variances");
  whitened_.resize(size() * width_);
  for (std::size_t i = 0; i < size(); ++i) {
    require(variances[i] > 0, "variances must be positive");
    deviations_.push_back(std::sqrt(variances[i]));
    for (std::size_t k = 0; k < factors_; ++k) {
      whitened_[i * width_ + k] = loadings[i * factors_ + k] / deviations_[i];
    }
  }
  std::vector<std::uint32_t> all(size());
  std::iota(all.begin(), all.end(), 0U);
  products_.resize(width_ * width_);
  active<FactorKernels>().outer_products({whitened_.data(), width_, all.data(), size()},
                                         products_.data());
  require_finite(products_, "loadings");
}

PatternCompleter::PatternCompleter(const FactorAnalyser& model)
    : model_(&model),
      precision_(std::make_unique<PackedCholesky>()),
      rows_(model.size()),
      weights_(model.size()),
      products_(model.products_.size()),
      factors_(model.width_),
      solution_(model.factors_ * solution_step) {
  factorize(false);  // so that its memory is taken now
}

PatternCompleter::PatternCompleter(PatternCompleter&&) noexcept = default;
PatternCompleter& PatternCompleter::operator=(PatternCompleter&&) noexcept = default;
PatternCompleter::~PatternCompleter() = default;

// The factors' precision is I plus the visible rows' products: all of them, less the hidden ones'.
void PatternCompleter::factorize(bool from_hidden) {
  const auto fill = [this, from_hidden](std::size_t top, std::size_t rows, std::size_t left,
                                        double* cells) {
    const std::size_t columns = std::min(panel_width, model_->factors_ - left);
    for (std::size_t row = top; row < top + rows; ++row, cells += panel_width) {
      std::fill_n(cells, panel_width, 0.0);
      for (std::size_t column = std::max(left, row); column < left + columns; ++column) {
        const std::size_t at = row * model_->width_ + column;
        const double sum = from_hidden ? model_->products_[at] - products_[at] : products_[at];
        cells[column - left] = sum + (row == column ? 1 : 0);
      }
    }
  };
  require(precision_->factorize(model_->factors_, fill) > 0,
          "variances are too small beside the loadings for float32");
}

void PatternCompleter::complete(std::span<float> values, std::span<const std::uint8_t> hidden) {
  const FactorAnalyser& model = *model_;
  require_size(values.size(), model.size(), "values");
  require_size(hidden.size(), model.size(), "hidden");
  std::size_t seen = 0, last = model.size();
  for (std::uint32_t i = 0; i < model.size(); ++i) {
    if (hidden[i] != 0) {
      rows_[--last] = i;
    } else {
      weights_[seen] = (values[i] - model.mean_[i]) / model.deviations_[i];
      rows_[seen++] = i;
    }
  }
  require_finite(std::span(weights_).first(seen), "the visible values");
  const ChosenRows visible{model.whitened_.data(), model.width_, rows_.data(), seen};
  const ChosenRows unseen{visible.matrix, visible.width, rows_.data() + seen, model.size() - seen};

  const auto& kernels = active<FactorKernels>();
  const bool from_hidden = unseen.count < visible.count;
  kernels.outer_products(from_hidden ? unseen : visible, products_.data());
  factorize(from_hidden);
  kernels.combine(visible, weights_.data(), factors_.data());
  for (std::size_t k = 0; k < model.factors_; ++k) solution_[k * solution_step] = factors_[k];
  precision_->solve({solution_.data(), step(solution_step)}, 1);
  for (std::size_t k = 0; k < model.factors_; ++k) {
    factors_[k] = static_cast<float>(solution_[k * solution_step]);
  }
  kernels.project(unseen, factors_.data(), weights_.data());
  for (std::size_t i = 0; i < unseen.count; ++i) {
    const std::uint32_t row = unseen.rows[i];
    values[row] = model.mean_[row] + model.deviations_[row] * weights_[i];
  }
}

}  // namespace facsfast
