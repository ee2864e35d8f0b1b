// Process-wide choices: the instruction set that kernels use, and the number of threads.
#pragma once

#include <string_view>
#include <vector>

namespace facsfast {

enum class InstructionSet { baseline, avx2, avx512, neon };

std::string_view name_of(InstructionSet set);

// What this build can run on this CPU, narrowest first.
std::vector<InstructionSet> supported_instruction_sets();

// The widest supported set, unless FACSFAST_SIMD or set_instruction_set() names another.
// Throws std::invalid_argument if FACSFAST_SIMD names one that cannot run here.
InstructionSet instruction_set();

// Throws std::invalid_argument for a set that cannot run here. Existing plans stay valid.
void set_instruction_set(std::string_view name);

// The most threads that a call from this thread will use: the lower of set_num_threads() and
// OpenMP's own limit, and 1 in a forked child.
int num_threads();
void set_num_threads(int count);

}  // namespace facsfast
