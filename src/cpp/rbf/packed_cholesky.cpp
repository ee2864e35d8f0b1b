#include "rbf/packed_cholesky.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "facsfast/aligned.hpp"
#include "runtime/parallel.hpp"

namespace facsfast {
namespace {

constexpr std::size_t block_cells = panel_width * panel_width;
constexpr std::ptrdiff_t across = panel_width;
constexpr double block_product_nanoseconds = 250;

// In blocks. A band of rows is finished at a time, in tasks of a few panels. A task goes through
// the rows above in slices, so that what it reads again is still in cache.
constexpr std::size_t band = 6, task_panels = 2, slice = 4;

}  // namespace

void PackedCholesky::Release::operator()(double* memory) const { std::free(memory); }

// Left uninitialised, so that each page is first touched by the thread that fills it.
void PackedCholesky::reserve(std::size_t cells) {
  if (cells <= capacity_) return;
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t wanted = cells * sizeof(double);
  const std::size_t unit = wanted >= huge_page ? huge_page : widest_vector_bytes;
  const std::size_t bytes = (wanted + unit - 1) / unit * unit;
  capacity_ = 0;
  cells_.reset(static_cast<double*>(std::aligned_alloc(unit, bytes)));
  if (!cells_) throw std::bad_alloc();
  capacity_ = cells;
#ifdef __linux__
  if (unit == huge_page) madvise(cells_.get(), bytes, MADV_HUGEPAGE);
#endif
}

double* PackedCholesky::block(std::size_t row, std::size_t column) const {
  return cells_.get() + (column * (column + 1) / 2 + row) * block_cells;
}

std::size_t PackedCholesky::extent(std::size_t index) const {
  return std::min(panel_width, size_ - index * panel_width);
}

// Takes the rows of U in [from, to) out of one block.
void PackedCholesky::subtract(std::size_t row, std::size_t column, std::size_t from,
                              std::size_t to) {
  if (from == to) return;
  kernels_.multiply({block(from, row), 1, across}, {block(from, column), across}, Into::subtract,
                    {block(row, column), across}, extent(row), (to - from) * panel_width,
                    extent(column));
}

// Fills part of a band, and takes out the rows above it.
void PackedCholesky::update(std::size_t top, std::size_t bottom, std::size_t left,
                            std::size_t right, const Fill& fill) {
  for (std::size_t column = left; column < right; ++column) {
    const std::size_t end = std::min(size_, std::min(bottom, column + 1) * panel_width);
    fill(top * panel_width, end - top * panel_width, column * panel_width, block(top, column));
  }
  for (std::size_t from = 0; from < top; from += slice) {
    for (std::size_t row = top; row < bottom; ++row) {
      for (std::size_t column = std::max(left, row); column < right; ++column) {
        subtract(row, column, from, std::min(top, from + slice));
      }
    }
  }
}

// Finishes the blocks of one panel that are in a band and above the diagonal.
void PackedCholesky::eliminate(std::size_t top, std::size_t bottom, std::size_t column) {
  for (std::size_t row = top; row < bottom; ++row) {
    subtract(row, column, top, row);
    kernels_.substitute({block(row, row), 1, across}, {block(row, column), across}, panel_width,
                        extent(column));
  }
}

double PackedCholesky::factorize(std::size_t size, const Fill& fill) {
  size_ = size;
  panels_ = (size + panel_width - 1) / panel_width;
  reserve(panels_ * (panels_ + 1) / 2 * block_cells);
  const auto threads = [](std::size_t tasks, std::size_t products) {
    return threads_for(tasks, block_product_nanoseconds * static_cast<double>(products));
  };
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t top = 0; top < panels_; top += band) {
    const std::size_t bottom = std::min(panels_, top + band), later = panels_ - bottom;
    // The first task is the band's own square, which one thread factorises as the others go on.
    const std::size_t tasks = 1 + (later + task_panels - 1) / task_panels;
    parallel_for(
        tasks, threads(tasks, later * band * (top + 1)), [&](std::size_t task, std::size_t) {
          if (task > 0) {
            const std::size_t left = bottom + (task - 1) * task_panels;
            return update(top, bottom, left, std::min(panels_, left + task_panels), fill);
          }
          update(top, bottom, top, bottom, fill);
          for (std::size_t column = top; column < bottom && least > 0; ++column) {
            eliminate(top, column, column);
            subtract(column, column, top, column);
            least = std::min(least, kernels_.factorize(block(column, column), extent(column)));
          }
        });
    if (least == 0) return 0;
    parallel_for(later, threads(later, later * band * band / 2),
                 [&](std::size_t task, std::size_t) { eliminate(top, bottom, bottom + task); });
  }
  return least;
}

void PackedCholesky::solve(Rows<double> x, std::size_t columns) const {
  const auto rows_from = [&](std::size_t row) { return x.data + step(row) * x.step; };
  for (std::size_t panel = 0; panel < panels_; ++panel) {
    const Rows<double> own{rows_from(panel * panel_width), x.step};
    for (std::size_t from = 0; from < panel; from += slice) {
      kernels_.multiply({block(from, panel), 1, across}, {rows_from(from * panel_width), x.step},
                        Into::subtract, own, extent(panel),
                        std::min(slice, panel - from) * panel_width, columns);
    }
    kernels_.substitute({block(panel, panel), 1, across}, own, extent(panel), columns);
  }
  for (std::size_t panel = panels_; panel-- > 0;) {
    const std::size_t top = panel * panel_width, last = extent(panel) - 1;
    kernels_.substitute({block(panel, panel) + last * (panel_width + 1), -across, -1},
                        {rows_from(top + last), -x.step}, last + 1, columns);
    kernels_.multiply({block(0, panel), across, 1}, {rows_from(top), x.step}, Into::subtract, x,
                      top, last + 1, columns);
  }
}

}  // namespace facsfast
