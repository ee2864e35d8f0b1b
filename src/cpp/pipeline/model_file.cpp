#include "facsfast/model_file.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>
#include <utility>

#include "pipeline/crc32.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

static_assert(std::endian::native == std::endian::little, "values are copied as they are");

using Bytes = std::span<const std::byte>;
constexpr std::string_view magic = "FACSFAST";
constexpr std::size_t checksum_offset = 12, checked_from = 16, header_bytes = 24;
constexpr const char* oversized = "the model file is too large: the limit is 1 GiB";

// Takes values from the front of untrusted bytes, never reading or allocating beyond them.
class Reader {
 public:
  explicit Reader(Bytes bytes) : rest_(bytes) {}
  bool done() const { return rest_.empty(); }

  template <class T>
  T number() {
    T value{};
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  template <class Container>
  Container sequence(std::size_t count) {
    const Bytes source = take(count * sizeof(typename Container::value_type));
    Container values(count, {});
    if (count > 0) std::memcpy(values.data(), source.data(), source.size());
    return values;
  }

 private:
  Bytes take(std::size_t size) {
    require(size <= rest_.size(), "an array runs past the end");
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  Bytes rest_;
};

// Judges a file by its first bytes and its size, and returns the checksum that it claims.
std::uint32_t check_header(Bytes start, std::uintmax_t file_size) {
  require(!start.empty(), "the model file is empty");
  require(std::memcmp(start.data(), magic.data(), std::min(start.size(), magic.size())) == 0,
          "this is not a facsfast model file");
  require(start.size() >= header_bytes, "the model file is truncated within its header");
  Reader reader(start.subspan(magic.size()));
  const auto version = reader.number<std::uint32_t>();
  const auto checksum = reader.number<std::uint32_t>();
  const auto size = reader.number<std::uint64_t>();
  if (version > NamedArrays::format_version) {
    throw std::invalid_argument("the model file has format version " + std::to_string(version) +
                                ", which needs a newer facsfast; this one reads version " +
                                std::to_string(NamedArrays::format_version));
  }
  require(version > 0, "the model file is corrupt: its format version is 0");
  require(file_size <= NamedArrays::most_bytes, oversized);
  require(file_size <= size && size <= NamedArrays::most_bytes,
          "the model file is corrupt: its size is not the one in its header");
  if (file_size < size) {
    throw std::invalid_argument("the model file is truncated: it has " + std::to_string(file_size) +
                                " of " + std::to_string(size) + " bytes");
  }
  return checksum;
}

[[noreturn]] void refuse_unreadable(const std::filesystem::path& path) {
  const std::error_code code(errno, std::generic_category());
  throw std::filesystem::filesystem_error("cannot read the model file", path, code);
}

}  // namespace

std::vector<std::byte> NamedArrays::serialize() const {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& values) {
    const Bytes source = std::as_bytes(std::span(values.data(), values.size()));
    require(source.size() <= most_bytes - bytes.size(), oversized);
    bytes.insert(bytes.end(), source.begin(), source.end());
  };
  const auto append_number = [&](auto value) { append(std::span(&value, 1)); };
  bytes.resize(header_bytes);
  for (const auto& [name, entry] : entries_) {
    append_number(static_cast<std::uint8_t>(name.size()));
    append(name);
    append_number(static_cast<std::uint8_t>(entry.values.index()));
    append_number(static_cast<std::uint8_t>(entry.shape.size()));
    for (const std::size_t size : entry.shape) append_number(static_cast<std::uint32_t>(size));
    std::visit(append, entry.values);
  }
  const auto place = [&](std::size_t offset, auto value) {
    std::memcpy(&bytes[offset], &value, sizeof(value));
  };
  std::memcpy(bytes.data(), magic.data(), magic.size());
  place(magic.size(), format_version);
  place(checked_from, std::uint64_t{bytes.size()});
  place(checksum_offset, crc32(Bytes(bytes).subspan(checked_from)));
  return bytes;
}

void NamedArrays::parse_entries(Bytes bytes) {
  for (Reader reader(bytes); !reader.done();) {
    const auto name = reader.sequence<std::string>(reader.number<std::uint8_t>());
    require(entries_.empty() || entries_.rbegin()->first < name, "its names are out of order");
    const auto stored_type = reader.number<Type>();
    Entry entry;
    entry.shape.resize(reader.number<std::uint8_t>());
    std::size_t count = 1;
    for (std::size_t& size : entry.shape) {
      size = reader.number<std::uint32_t>();
      count = std::min(count * size, most_bytes);  // saturates, and then runs past the end
    }
    switch (stored_type) {
      case Type::float32:
        entry.values = reader.sequence<std::vector<float>>(count);
        break;
      case Type::float64:
        entry.values = reader.sequence<std::vector<double>>(count);
        break;
      case Type::int32:
        entry.values = reader.sequence<std::vector<std::int32_t>>(count);
        break;
      case Type::text:
        entry.values = reader.sequence<std::string>(count);
        break;
      default:
        throw std::invalid_argument("an array has an unknown type");
    }
    insert(name, std::move(entry));
  }
}

NamedArrays NamedArrays::parse(Bytes bytes) {
  const std::uint32_t checksum = check_header(bytes, bytes.size());
  NamedArrays arrays;
  try {
    require(crc32(bytes.subspan(checked_from)) == checksum, "its checksum does not match");
    arrays.parse_entries(bytes.subspan(header_bytes));
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(std::string("the model file is corrupt: ") + fault.what());
  }
  return arrays;
}

NamedArrays NamedArrays::read(const std::filesystem::path& path) {
  require(path.native().find('\0') == std::string::npos, "path must not contain NUL");
  // This also refuses folders, devices and pipes, on which a read could wait for ever.
  const std::uintmax_t size = std::filesystem::file_size(path);
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) refuse_unreadable(path);
  std::vector<std::byte> bytes;
  const auto read_up_to = [&](std::size_t total) {
    const std::size_t held = bytes.size();
    bytes.resize(std::max(total, held));
    bytes.resize(held + std::fread(bytes.data() + held, 1, bytes.size() - held, file.get()));
    if (std::ferror(file.get()) != 0) refuse_unreadable(path);
  };
  try {
    read_up_to(header_bytes);
    check_header(bytes, size);
    read_up_to(size);
    return parse(bytes);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(path.string() + ": " + fault.what());
  }
}

}  // namespace facsfast
