// Run-time choice between the builds of a kernel file.
//
// A kernel header declares a table: a struct of function pointers with a static member template
// `on<InstructionSet>()`. Its source file, compiled once per set, defines `on<simd::target>()`.
#pragma once

#include "facsfast/runtime.hpp"

namespace facsfast {

template <class Table>
const Table& active() {
#ifdef __x86_64__
  switch (instruction_set()) {
    case InstructionSet::avx512:
      return Table::template on<InstructionSet::avx512>();
    case InstructionSet::avx2:
      return Table::template on<InstructionSet::avx2>();
    default:
      return Table::template on<InstructionSet::baseline>();
  }
#else
  return Table::template on<InstructionSet::neon>();
#endif
}

}  // namespace facsfast
