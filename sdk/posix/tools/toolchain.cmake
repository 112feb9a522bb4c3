# cmake --toolchain THIS_FILE builds a project's programs for `runtime: posix`.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/ringmaster-cc")
# `ringmaster sdk --c-only` leaves it out, and CMake tries it even in most C projects.
if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/bin/ringmaster-c++")
    set(CMAKE_CXX_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/ringmaster-c++")
endif()

list(APPEND CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
