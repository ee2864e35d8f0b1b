// What every function of the C interface does on the way in and out.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>

#include "facsfast/facsfast.h"
#include "facsfast/image.hpp"
#include "facsfast/pose.hpp"
#include "runtime/checks.hpp"

namespace facsfast::capi {

// Keeps the message of the exception that is being handled.
facsfast_status failure() noexcept;

template <class Work>
facsfast_status status_of(const Work& work) noexcept {
  try {
    work();
    return FACSFAST_OK;
  } catch (...) {
    return failure();
  }
}

[[noreturn]] void refuse_null(const char* name);

template <class T>
T& given(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

// A product of counts, refused where no array could be so long.
std::size_t count_of(std::size_t first, std::size_t second = 1, std::size_t third = 1);

template <class T>
std::span<T> array(T* values, std::size_t count, const char* name) {
  return {count_of(count) > 0 ? &given(values, name) : nullptr, count};
}

// Sets *handle to make(), or to NULL if that fails.
template <class Handle, class Make>
facsfast_status created(Handle** handle, const Make& make) noexcept {
  return status_of([&] {
    given(handle, "the place for the new handle") = nullptr;
    *handle = make();
  });
}

// An older caller's struct is shorter. A newer one's may be longer, if it asks for nothing new.
template <class Options>
Options options_from(const Options* options) {
  Options known{};
  if (options == nullptr) return known;
  require(options->size >= sizeof(options->size) && options->size <= 4096 &&
              options->size % alignof(Options) == 0,
          "options.size must be the size of the struct");
  const std::span bytes(reinterpret_cast<const unsigned char*>(options), options->size);
  const std::size_t shared = std::min(bytes.size(), sizeof known);
  require(std::ranges::all_of(bytes.subspan(shared), [](unsigned char byte) { return byte == 0; }),
          "the options need a newer facsfast");
  std::memcpy(&known, options, shared);
  return known;
}

template <class T>
void set_if_given(T& setting, T option) {
  if (option != T{}) setting = option;
}

ImageView image_from(const facsfast_image* image, const char* name);
Camera camera_from(const facsfast_camera* camera);
facsfast_pose pose_for_c(const std::optional<Pose>& pose);

}  // namespace facsfast::capi
