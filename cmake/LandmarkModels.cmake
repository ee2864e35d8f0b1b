# Bundles Google's face models, from the last MediaPipe wheel that has them, so that the
# installed package needs no network.

if(FACSFAST_LANDMARK_MODELS STREQUAL "none")
  return()
endif()

set(models
    face_detection_short_range=bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8
    face_detection_full_range_sparse=2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1
    face_landmark=1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814
    iris_landmark=d1744d2a09c25f501d39eba4faff47e53ecca8852c5ce19bce8eeac39357521f)

if(FACSFAST_LANDMARK_MODELS STREQUAL "download")
  set(folder "${CMAKE_BINARY_DIR}/mediapipe")
  if(NOT EXISTS "${folder}/unpacked")
    # One fixed platform tag: the models are the same in every wheel, and nothing in it is run.
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --only-binary=:all:
              --platform manylinux_2_28_x86_64 --python-version 3.11 --dest "${folder}"
              mediapipe==0.10.21
      RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "Could not download mediapipe 0.10.21 for its face models. Set "
                          "FACSFAST_LANDMARK_MODELS to a folder that holds them, or to none.")
    endif()
    file(GLOB wheel "${folder}/*.whl")
    file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${folder}"
         PATTERNS "*/face_*.tflite" "*/iris_landmark.tflite" "*.dist-info/LICENSE")
    file(TOUCH "${folder}/unpacked")
  endif()
else()
  get_filename_component(folder "${FACSFAST_LANDMARK_MODELS}" ABSOLUTE)
endif()

function(facsfast_bundle name result)
  file(GLOB_RECURSE found "${folder}/${name}")
  if(NOT found)
    message(FATAL_ERROR "There is no ${name} in ${folder}.")
  endif()
  list(GET found 0 path)
  install(FILES "${path}" DESTINATION facsfast/models/mediapipe)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

facsfast_bundle(LICENSE path)
foreach(model IN LISTS models)
  string(REPLACE "=" ";" model "${model}")
  list(POP_FRONT model name expected)
  facsfast_bundle(${name}.tflite path)
  file(SHA256 "${path}" actual)
  if(NOT actual STREQUAL expected)
    message(FATAL_ERROR "${path} is not the file from mediapipe 0.10.21: its SHA-256 differs.")
  endif()
endforeach()
