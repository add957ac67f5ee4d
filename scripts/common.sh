# shellcheck shell=bash
# What the scripts share: getting the packages listed in environments/, and building with them.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# A script's first comment is its help.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Prints the packages of the named lists, one a line.
packages_of() {
    local list
    for list; do grep -v '^#' "$root/scripts/environments/$list.txt"; done
}

# Prints the program that makes environments, or nothing if Debian's packages are to be used.
find_conda() {
    local program
    case ${ROLLCALL_CONDA:-} in
        none) ;;
        "")
            # An initialised shell has these as functions, and their programs only in the variables.
            for program in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
                if type -P "$program"; then return; fi
            done
            ;;
        *) type -P "$ROLLCALL_CONDA" || fail "ROLLCALL_CONDA: cannot find $ROLLCALL_CONDA" ;;
    esac
}

# Prints the folder of the environments. MPI's compiler wrappers need a path without spaces or accents.
find_deps() {
    local folder LC_ALL=C candidates=("$root/.deps" "${XDG_CACHE_HOME:-${HOME:-}/.cache}/rollcall")
    [[ -z ${ROLLCALL_DEPS:-} ]] || candidates=("$(realpath -m "$ROLLCALL_DEPS")")
    for folder in "${candidates[@]}"; do
        if [[ $folder =~ ^[A-Za-z0-9/._+@-]+$ ]]; then
            echo "$folder"
            return
        fi
    done
    fail "conda's MPI cannot work in '$folder'; set ROLLCALL_DEPS to a path without spaces, accents or punctuation"
}

# Makes each named environment, unless it was completed from the same list.
need_environments() {
    local name wanted packages
    for name; do
        wanted=$(packages_of "$name")
        [[ $(cat "$deps/$name/.packages" 2>/dev/null) != "$wanted" ]] || continue
        if [[ -e $deps/$name && ! -e $deps/$name.made-by-rollcall ]]; then
            fail "$deps/$name was not made by these scripts; set ROLLCALL_DEPS to another folder"
        fi
        say "Installing $name from conda-forge into $deps/$name"
        mkdir -p "$deps"
        touch "$deps/$name.made-by-rollcall"
        rm -rf "${deps:?}/$name"
        mapfile -t packages <<<"$wanted"
        "$conda" create --yes --quiet --prefix "$deps/$name" --override-channels --channel conda-forge \
            "${packages[@]}" >&2 || fail "$conda could not install scripts/environments/$name.txt"
        echo "$wanted" >"$deps/$name/.packages"
    done
}

# Installs what is missing of the named lists.
need_debian_packages() {
    local package missing=() as_root=()
    type -P apt-get >/dev/null || fail "this needs Debian's apt-get; see docs/install.md for other systems"
    for package in $(packages_of "$@" | sort -u); do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        type -P sudo >/dev/null || fail "install micromamba, or have root run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing from Debian: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
        >/dev/null
}

# Gets the compilers and libraries, and puts them first on PATH.
need_toolchain() {
    # Settings for another compiler, from a module or an active environment, would mix two toolchains.
    unset CC CXX FC CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH CMAKE_PREFIX_PATH CONDA_PREFIX \
        PYTHONPATH PYTHONHOME
    if [[ $conda ]]; then
        need_environments tools openmpi
        PATH=$deps/tools/bin:$PATH
        # The libraries need the environment's libstdc++, which is newer than the compiler's own.
        toolchain=(-DCMAKE_PREFIX_PATH="$deps/tools" -DHDF5_ROOT="$deps/openmpi" -DCMAKE_EXE_LINKER_FLAGS="-L$deps/tools/lib")
    else
        say "Using Debian's packages, not micromamba, mamba or conda. HDF5 1.10 has no VOL, so no connector is built."
        need_debian_packages debian-build
        PATH=/usr/bin:$PATH
        toolchain=()
    fi
    toolchain+=(-DCMAKE_C_COMPILER="$(type -P gcc)" -DCMAKE_CXX_COMPILER="$(type -P g++)")
}

# Configures with $cmake_options, and builds into $build.
build_rollcall() {
    need_toolchain
    say "Building in $build"
    # CMake refuses a checkout that has moved, and forgets its options when the compiler changes.
    if ! grep -qsxF "$root $(type -P g++)" "$build/configured-for"; then
        mkdir -p "$build"
        rm -f "$build/CMakeCache.txt"
        echo "$root $(type -P g++)" >"$build/configured-for"
    fi
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING "${toolchain[@]}" \
        -DCMAKE_CXX_COMPILER_LAUNCHER="$(type -P ccache)" -DROLLCALL_BUNDLE_LIBRARIES=ON "${cmake_options[@]}" >&2
    cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
}

# Configures the folder that is named first for the linter and the sanitizers.
configure_with_clang() {
    [[ $conda ]] || fail "needs micromamba, mamba or conda: Debian 12's Clang cannot read its libstdc++'s ranges"
    need_toolchain
    need_environments lint
    cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING "${toolchain[@]}" \
        -DCMAKE_C_COMPILER="$deps/lint/bin/clang" -DCMAKE_CXX_COMPILER="$deps/lint/bin/clang++" \
        -DCMAKE_BUILD_TYPE=None -DROLLCALL_TESTS=ON "${@:2}" >/dev/null
}

[[ $(uname -sm) == "Linux x86_64" ]] || fail "rollcall runs on x86-64 Linux only"
[[ $root != *[\;:\\\"\$#]* ]] || fail "CMake or the loader cannot work in '$root'; use a path without ; : \\ \" \$ or #"
cmake_options=()
conda=$(find_conda)
if [[ $conda ]]; then
    deps=$(find_deps)
    build=$root/build-conda
else
    build=$root/build-debian
fi
