#include <array>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "facsfast/runtime.hpp"

namespace facsfast {
namespace {

InstructionSet supported_set_named(std::string_view name) {
  std::string choices;
  for (const InstructionSet set : supported_instruction_sets()) {
    if (name_of(set) == name) return set;
    choices += (choices.empty() ? "" : ", ") + std::string(name_of(set));
  }
  throw std::invalid_argument("instruction set '" + std::string(name) +
                              "' cannot run here; choose from " + choices);
}

InstructionSet initial_set() {
  const char* name = std::getenv("FACSFAST_SIMD");
  if (name == nullptr || *name == '\0') return supported_instruction_sets().back();
  try {
    return supported_set_named(name);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string("FACSFAST_SIMD: ") + error.what());
  }
}

std::atomic<InstructionSet>& chosen_set() {
  static std::atomic<InstructionSet> set{initial_set()};
  return set;
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  constexpr std::array names{"baseline", "avx2", "avx512", "neon"};
  return names.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> supported_instruction_sets() {
#ifdef __x86_64__
  // These builtins also check that the operating system saves the wide registers.
  std::vector sets{InstructionSet::baseline};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    sets.push_back(InstructionSet::avx512);
  }
  return sets;
#else
  return {InstructionSet::neon};
#endif
}

InstructionSet instruction_set() { return chosen_set().load(std::memory_order_relaxed); }

void set_instruction_set(std::string_view name) { chosen_set() = supported_set_named(name); }

}  // namespace facsfast
