// What a NamedArrays may hold. model_file.cpp turns it into bytes and back.
#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "facsfast/model_file.hpp"
#include "runtime/checks.hpp"

namespace facsfast {
namespace {

using Type = NamedArrays::Type;

std::string name_of(Type type) {
  constexpr std::array names{"float32", "float64", "int32", "text"};
  return names.at(static_cast<std::size_t>(type));
}

[[noreturn]] void refuse(std::string_view name, const std::string& fault) {
  throw std::invalid_argument("array '" + std::string(name) + "' " + fault);
}

// Strict, as Python is: no overlong forms, surrogates or code points beyond U+10FFFF.
bool is_utf8(std::string_view text) {
  constexpr std::array<std::uint32_t, 4> least{0, 0x80, 0x800, 0x10000};
  for (std::size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    if (lead < 0x80) continue;
    const std::size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc0 || lead >= 0xf8 || more > text.size() - i) return false;
    std::uint32_t code = lead & (0x3fU >> more);
    for (const std::size_t end = i + more; i < end; ++i) {
      const auto next = static_cast<unsigned char>(text[i]);
      if ((next & 0xc0U) != 0x80) return false;
      code = code << 6U | (next & 0x3fU);
    }
    if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

// Empty axes are left out of the limit, so that no product of a shape can overflow.
std::size_t element_count(std::string_view name, std::span<const std::size_t> shape) {
  if (shape.size() > NamedArrays::most_axes) refuse(name, "has more than 8 axes");
  std::size_t count = 1;
  for (const std::size_t size : shape) {
    if (size > NamedArrays::most_bytes / count) refuse(name, "has a shape that is too large");
    count *= std::max<std::size_t>(size, 1);
  }
  return std::ranges::count(shape, std::size_t{0}) > 0 ? 0 : count;
}

}  // namespace

const NamedArrays::Entry& NamedArrays::find(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) refuse(name, "is missing from the model");
  return found->second;
}

const NamedArrays::Values& NamedArrays::values_of(std::string_view name, Type wanted) const {
  if (type(name) != wanted) refuse(name, "is " + name_of(type(name)) + ", not " + name_of(wanted));
  return find(name).values;
}

template <class T>
std::span<const T> NamedArrays::get(std::string_view name) const {
  constexpr Type wanted = std::is_same_v<T, float>    ? Type::float32
                          : std::is_same_v<T, double> ? Type::float64
                                                      : Type::int32;
  return std::get<std::vector<T>>(values_of(name, wanted));
}

std::string_view NamedArrays::text(std::string_view name) const {
  return std::get<std::string>(values_of(name, Type::text));
}

std::span<const std::size_t> NamedArrays::shape(std::string_view name) const {
  return find(name).shape;
}

Type NamedArrays::type(std::string_view name) const {
  return static_cast<Type>(find(name).values.index());
}

std::vector<std::string_view> NamedArrays::names() const {
  std::vector<std::string_view> sorted;
  sorted.reserve(entries_.size());
  for (const auto& entry : entries_) sorted.emplace_back(entry.first);
  return sorted;
}

template <class T>
void NamedArrays::set(std::string_view name, std::span<const T> values,
                      std::vector<std::size_t> shape) {
  insert(name, {std::move(shape), std::vector<T>(values.begin(), values.end())});
}

void NamedArrays::set(std::string_view name, std::string_view text) {
  insert(name, {{text.size()}, std::string(text)});
}

void NamedArrays::insert(std::string_view name, Entry entry) {
  require(!name.empty() && name.size() <= longest_name && is_utf8(name) &&
              name.find('\0') == std::string_view::npos,
          "an array's name must be 1 to 255 bytes of UTF-8, without NUL");
  require(entries_.size() < most_entries || contains(name), "a model holds at most 65,536 arrays");
  const std::size_t size = std::visit([](const auto& all) { return all.size(); }, entry.values);
  if (size != element_count(name, entry.shape)) refuse(name, "does not match its shape");
  const auto* text = std::get_if<std::string>(&entry.values);
  if (text != nullptr && (entry.shape.size() != 1 || !is_utf8(*text))) {
    refuse(name, "is not UTF-8 text");
  }
  entries_.insert_or_assign(std::string(name), std::move(entry));
}

template std::span<const float> NamedArrays::get(std::string_view) const;
template std::span<const double> NamedArrays::get(std::string_view) const;
template std::span<const std::int32_t> NamedArrays::get(std::string_view) const;
template void NamedArrays::set(std::string_view, std::span<const float>, std::vector<std::size_t>);
template void NamedArrays::set(std::string_view, std::span<const double>, std::vector<std::size_t>);
template void NamedArrays::set(std::string_view, std::span<const std::int32_t>,
                               std::vector<std::size_t>);

}  // namespace facsfast
