# The libraries, headers and models, and the files by which CMake and pkg-config find them.
# In a wheel they lie inside the Python package, without the static library.

include(CMakePackageConfigHelpers)
if(FACSFAST_PYTHON)
  set(library_dir facsfast/lib)
  set(include_dir facsfast/include)
  set(model_dir facsfast/models)
  set(libraries facsfast)
else()
  include(GNUInstallDirs)
  set(library_dir ${CMAKE_INSTALL_LIBDIR})
  set(include_dir ${CMAKE_INSTALL_INCLUDEDIR})
  set(model_dir ${CMAKE_INSTALL_DATADIR}/facsfast)
  set(libraries facsfast facsfast_static)
  # A wheel cannot hold the links that these make. Before 1.0, a minor version may change C++ types.
  set_target_properties(facsfast PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  install(DIRECTORY src/facsfast/models/ DESTINATION ${model_dir}
          FILES_MATCHING PATTERN "*.facsfast" PATTERN mediapipe EXCLUDE)
  install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

install(TARGETS ${libraries} EXPORT facsfast DESTINATION ${library_dir}
        INCLUDES DESTINATION ${include_dir})
install(DIRECTORY src/cpp/include/facsfast DESTINATION ${include_dir})
install(EXPORT facsfast NAMESPACE facsfast:: FILE facsfastTargets.cmake
        DESTINATION ${library_dir}/cmake/facsfast)

configure_package_config_file(cmake/facsfastConfig.cmake.in facsfastConfig.cmake
                              INSTALL_DESTINATION ${library_dir}/cmake/facsfast PATH_VARS model_dir)
write_basic_package_version_file(facsfastConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/facsfastConfig.cmake
              ${PROJECT_BINARY_DIR}/facsfastConfigVersion.cmake
        DESTINATION ${library_dir}/cmake/facsfast)

file(RELATIVE_PATH up_to_prefix /${library_dir}/pkgconfig /)
set(private_libraries ${OpenMP_CXX_LIB_NAMES} ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER private_libraries INCLUDE REGEX "omp$|c\\+\\+|^m$|^pthread$")
list(JOIN private_libraries " -l" private_libraries)
if(OpenMP_omp_LIBRARY)  # Clang's lies where other compilers do not look
  cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH openmp_dir)
  string(APPEND private_libraries " -L${openmp_dir}")
endif()
configure_file(cmake/facsfast.pc.in facsfast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/facsfast.pc DESTINATION ${library_dir}/pkgconfig)
