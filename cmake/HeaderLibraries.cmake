# Finds xsimd and pocketfft: the system's if new enough, else the copies inside pythran.
# Without Python, set XSIMD_INCLUDE_DIR and POCKETFFT_INCLUDE_DIR, or install both.

find_package(xsimd 14 CONFIG QUIET)
if(xsimd_FOUND AND NOT XSIMD_INCLUDE_DIR)
  set(XSIMD_INCLUDE_DIR ${xsimd_INCLUDE_DIRS})
endif()

if(NOT Python_EXECUTABLE)
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
if(Python_EXECUTABLE)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

# Not cached: pip's build environment, and pythran with it, moves between builds.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp PATHS "${pythran_dir}" NO_DEFAULT_PATH NO_CACHE
          NO_CMAKE_FIND_ROOT_PATH)
find_path(POCKETFFT_INCLUDE_DIR NAMES pocketfft_hdronly.h pocketfft.hpp
          PATHS "${pythran_dir}/pythonic/numpy/fft" NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
if(NOT XSIMD_INCLUDE_DIR OR NOT POCKETFFT_INCLUDE_DIR)
  message(FATAL_ERROR "facsfast needs xsimd 14 or later and pocketfft. Install them, or run "
                      "'pip install pythran==0.19.*', which carries both.")
endif()
