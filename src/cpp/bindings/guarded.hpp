// A core object that changes as it runs, made safe to share between Python threads.
#pragma once

#include <mutex>
#include <utility>

#include "bindings/arrays.hpp"

namespace facsfast::bindings {

template <class Core>
class Guarded {
 public:
  template <class... Arguments>
  explicit Guarded(Arguments&&... arguments) : core_(std::forward<Arguments>(arguments)...) {}

  // Calls work(core) alone and without the GIL, which is released first so as not to deadlock.
  template <class Work>
  auto run(const Work& work) {
    return without_gil([&] {
      const std::scoped_lock lock(mutex_);
      return work(core_);
    });
  }

  // For what never changes after construction.
  const Core& settled() const { return core_; }

 private:
  Core core_;
  std::mutex mutex_;
};

}  // namespace facsfast::bindings
