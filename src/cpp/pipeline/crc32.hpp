// The CRC-32 of zlib and PNG, eight bytes at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace facsfast {

inline std::uint32_t crc32(std::span<const std::byte> bytes) {
  // tables[k][b] is the remainder of byte b followed by k zero bytes.
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> all{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& table : all) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = remainder >> 1U ^ (remainder & 1U) * 0xedb88320;
        table[byte] = remainder;
      }
    }
    return all;
  }();
  std::uint32_t crc = 0xffffffff;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc;
    crc = 0;
    for (std::size_t k = 0; k < 8; ++k) crc ^= tables[7 - k][word >> 8 * k & 0xffU];
  }
  for (const std::byte byte : bytes) {
    crc = crc >> 8U ^ tables[0][(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xffU];
  }
  return ~crc;
}

}  // namespace facsfast
