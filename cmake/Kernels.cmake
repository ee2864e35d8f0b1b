# Compiles every leaf loop once per instruction set and adds the results to `objects`.

file(GLOB kernel_sources CONFIGURE_DEPENDS src/cpp/kernels/*.cpp)

function(facsfast_add_kernels instruction_set)
  set(name facsfast_kernels_${instruction_set})
  add_library(${name} OBJECT ${kernel_sources})
  target_include_directories(${name} PRIVATE src/cpp src/cpp/include)
  target_include_directories(${name} SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE FACSFAST_TARGET=${instruction_set})
  # Optimised in every build type: an inline function left out of line is shared between sets.
  target_compile_options(${name} PRIVATE -O3 -ffp-contract=fast ${ARGN})
  if(FACSFAST_SANITIZE)
    target_compile_options(${name} PRIVATE -O1)
  endif()
  if(FACSFAST_SANITIZE MATCHES "address|undefined")
    # These checks would keep every vector in memory, and take minutes a file to compile.
    target_compile_options(${name} PRIVATE -fno-sanitize-address-use-after-scope
                           -fno-sanitize=null,object-size,alignment,pointer-overflow,vptr)
  endif()
  target_precompile_headers(${name} PRIVATE src/cpp/kernels/simd.hpp)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  facsfast_add_kernels(baseline)
  facsfast_add_kernels(avx2 -mavx2 -mfma)
  facsfast_add_kernels(avx512 -mavx2 -mfma -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
  # GCC 12 warns about its own intrinsics, which leave unused lanes undefined on purpose.
  target_compile_options(facsfast_kernels_avx512 PRIVATE
                         "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  facsfast_add_kernels(neon)
else()
  message(FATAL_ERROR "facsfast runs on x86-64 and 64-bit ARM, not ${CMAKE_SYSTEM_PROCESSOR}.")
endif()
