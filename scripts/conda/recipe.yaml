# The conda package, for rattler-build. It is made from the checkout that holds this file.
package:
  name: rollcall
  version: 0.1.0

source:
  path: ../..

build:
  skip: not (linux and x86_64)
  script:
    - cmake -S . -B build-recipe -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DHDF5_ROOT="$PREFIX"
    - cmake --build build-recipe --parallel "$CPU_COUNT"
    - cmake --install build-recipe

requirements:
  build:
    - gcc_linux-64 13.*
    - gxx_linux-64 13.*
    - sysroot_linux-64 2.28.*
    - cmake
    - ninja
  host:
    - cli11
    - elfutils
    - fmt  # spdlog's
    - hdf5 1.14.* nompi_*
    - nlohmann_json
    - spdlog
  # Only its headers are used, so the package fits beside any MPI and any HDF5.
  ignore_run_exports:
    from_package:
      - hdf5

tests:
  - script:
      - rollcall --version
      - rollcall explain deadlock
  - package_contents:
      files:
        - lib/librollcall.so
        - lib/rollcall/librollcall_vol.so
        - lib/cmake/rollcall/rollcallConfig.cmake
        - share/man/man1/rollcall.1

about:
  summary: Says why an MPI or parallel HDF5 job hangs, and at which of your lines
