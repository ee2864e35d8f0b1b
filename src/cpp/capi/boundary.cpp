#include "capi/boundary.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <new>
#include <string>

#include "pose/observation.hpp"

namespace facsfast::capi {
namespace {

thread_local std::array<char, 1024> message;

facsfast_status noted(facsfast_status status, const char* text) {
  std::snprintf(message.data(), message.size(), "%s", text);
  return status;
}

}  // namespace

facsfast_status failure() noexcept {
  try {
    throw;
  } catch (const std::invalid_argument& error) {
    return noted(FACSFAST_INVALID_ARGUMENT, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return noted(FACSFAST_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return noted(FACSFAST_OUT_OF_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return noted(FACSFAST_INTERNAL_ERROR, error.what());
  }
}

void refuse_null(const char* name) {
  throw std::invalid_argument(std::string(name) + " must not be NULL");
}

std::size_t count_of(std::size_t first, std::size_t second, std::size_t third) {
  constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
  require(std::max({first, second, third}) <= most && first * second <= most &&
              first * second * third <= most,
          "an array may have at most 2,147,483,647 elements");
  return first * second * third;
}

ImageView image_from(const facsfast_image* image, const char* name) {
  const auto [data, format, width, height, stride] = given(image, name);
  require(data != nullptr, "an image's data must not be NULL");
  require(format >= FACSFAST_GREY && format <= FACSFAST_BGRA, "an image's format is not known");
  require(
      std::min(width, height) > 0 && std::max(width, height) <= std::int32_t{largest_image_side},
      "an image's width and height must be from 1 to 32,768");
  const std::ptrdiff_t bytes = format == FACSFAST_GREY ? 1 : format <= FACSFAST_BGR ? 3 : 4;
  require(stride >= bytes * width || stride <= -bytes * width,
          "an image's stride must be at least the bytes of a row");
  const bool reversed = format == FACSFAST_BGR || format == FACSFAST_BGRA;
  return {data + (reversed ? 2 : 0),
          PixelType::uint8,
          static_cast<std::size_t>(height),
          static_cast<std::size_t>(width),
          bytes == 1 ? 1U : 3U,
          stride,
          bytes,
          reversed ? -1 : 1};
}

Camera camera_from(const facsfast_camera* camera) {
  const auto [fx, fy, cx, cy] = given(camera, "camera");
  require_camera({fx, fy, cx, cy});
  return {fx, fy, cx, cy};
}

facsfast_pose pose_for_c(const std::optional<Pose>& pose) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  if (!pose) return {{nan, nan, nan, nan, nan, nan, nan, nan, nan}, {nan, nan, nan}, nan, nan, nan};
  facsfast_pose result{{}, {}, pose->pitch(), pose->yaw(), pose->roll()};
  std::ranges::copy(pose->rotation, result.rotation);
  std::ranges::copy(pose->translation, result.translation);
  return result;
}

}  // namespace facsfast::capi

const char* facsfast_version() { return FACSFAST_VERSION; }
const char* facsfast_error_message() { return facsfast::capi::message.data(); }
