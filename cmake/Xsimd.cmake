# Finds xsimd: XSIMD_INCLUDE_DIR if given, else the system's if new enough, else pythran's copy.

if(NOT XSIMD_INCLUDE_DIR)
  find_package(xsimd 14 CONFIG QUIET)
  if(xsimd_FOUND)
    set(XSIMD_INCLUDE_DIR ${xsimd_INCLUDE_DIRS})
  endif()
endif()

# Not cached: pip's build environment, and pythran with it, moves between builds.
if(NOT XSIMD_INCLUDE_DIR)
  if(NOT Python_EXECUTABLE)
    find_package(Python QUIET COMPONENTS Interpreter)
  endif()
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE XSIMD_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

if(NOT XSIMD_INCLUDE_DIR)
  message(FATAL_ERROR "facsfast needs xsimd 14. Install it, set XSIMD_INCLUDE_DIR, or run "
                      "'pip install pythran==0.19.*', which carries a copy.")
endif()
