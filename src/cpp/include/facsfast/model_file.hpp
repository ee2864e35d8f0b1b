// The container of a model file: named arrays and texts under a version and a checksum.
// docs/model-file.md gives the bytes, which depend only on the contents.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace facsfast {

// In every template here, T is float, double or std::int32_t. A view lasts until its entry is
// replaced or destroyed; moving the container keeps it.
class NamedArrays {
 public:
  enum class Type : std::uint8_t { float32, float64, int32, text };

  static constexpr std::uint32_t format_version = 1;
  static constexpr std::size_t most_bytes = std::size_t{1} << 30U;
  static constexpr std::size_t most_entries = 65'536;
  static constexpr std::size_t most_axes = 8;
  static constexpr std::size_t longest_name = 255;  // bytes of UTF-8

  // These throw std::invalid_argument, naming an entry that is missing or of another type.
  template <class T>
  std::span<const T> get(std::string_view name) const;
  std::string_view text(std::string_view name) const;
  std::span<const std::size_t> shape(std::string_view name) const;  // of a text: its bytes
  Type type(std::string_view name) const;

  bool contains(std::string_view name) const { return entries_.contains(name); }
  std::vector<std::string_view> names() const;  // sorted

  // These add or replace an entry. Values are in row-major order; a scalar's shape is empty.
  template <class T>
  void set(std::string_view name, std::span<const T> values, std::vector<std::size_t> shape);
  template <class T>
  void set(std::string_view name, std::span<const T> values) {
    set(name, values, {values.size()});
  }
  void set(std::string_view name, std::string_view text);

  std::vector<std::byte> serialize() const;

  // Throws std::invalid_argument, saying whether the file is empty, foreign, newer, oversized,
  // truncated or corrupt.
  static NamedArrays parse(std::span<const std::byte> bytes);
  // The same, with the path in the message; std::filesystem::filesystem_error if it is unreadable.
  static NamedArrays read(const std::filesystem::path& path);

 private:
  // In the order of Type.
  using Values =
      std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>, std::string>;
  struct Entry {
    std::vector<std::size_t> shape;
    Values values;
  };

  const Entry& find(std::string_view name) const;
  const Values& values_of(std::string_view name, Type wanted) const;
  void insert(std::string_view name, Entry entry);
  void parse_entries(std::span<const std::byte> bytes);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace facsfast
