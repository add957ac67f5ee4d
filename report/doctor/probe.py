"""Run by the job's own Python, with its arguments. Only reads the script, and imports only the bindings."""

import sys

# The working directory must not stand in for a module.
sys.path[:] = [folder for folder in sys.path if folder]

import ast  # noqa: E402
import importlib  # noqa: E402
import importlib.util  # noqa: E402
import os  # noqa: E402
from pathlib import Path  # noqa: E402

BINDINGS = {"mpi4py": "mpi4py.MPI", "h5py": "h5py", "netCDF4": "netCDF4", "tables": "tables"}
BIND_NOTHING = {"numpy", "scipy", "matplotlib", *getattr(sys, "stdlib_module_names", ())}


def say(key: str, value: object) -> None:
    print(f"\n@{key}", " ".join(str(value).splitlines()), flush=True)


def entry_point(arguments: "list[str]") -> "tuple[str, Path]":
    """The source that Python would run, and the folder that it would import from."""
    while arguments:
        word, *arguments = arguments
        if word == "-c" and arguments:
            return arguments[0], Path()
        if word == "-m" and arguments:
            if arguments[0] != "mpi4py":
                return f"import {arguments[0]}", Path()
            source, folder = entry_point(arguments[1:])
            return source + "\nimport mpi4py", folder
        if word in ("-W", "-X"):
            arguments = arguments[1:]
        elif not word.startswith("-"):
            script = Path(word, "__main__.py") if Path(word).is_dir() else Path(word)
            return script.read_bytes().decode(errors="replace"), script.resolve().parent
    return "import unknown", Path()


def imports_of(source: "str | bytes", folder: Path, seen: "set[str]") -> "set[str]":
    """The top-level packages that the source imports, through the script's own modules too."""
    found: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            found |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            found.add(node.module.split(".")[0])
    for name in found - seen:
        seen.add(name)
        for file in [*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")]:
            found.discard(name)
            found |= imports_of(file.read_bytes(), folder, seen)
    return found


def load(name: str, imported: bool) -> None:
    try:
        importlib.import_module(BINDINGS[name])
        say("imported" if imported else "installed", f"{name} {sys.modules[name].__version__}")
    except Exception as error:
        if imported:
            say("failure", f"importing {name} fails: {type(error).__name__}: {error}")


def main() -> None:
    say("version", ".".join(map(str, sys.version_info[:3])))
    say("build", f"{sys.hexversion}{'t' if 't' in sys.abiflags else ''}")
    try:
        wanted = imports_of(*entry_point(sys.argv[1:]), set())
    except (OSError, SyntaxError, ValueError) as error:
        say("failure", f"cannot read the script: {error}")
        return
    # h5py imports mpi4py, which would start MPI.
    os.environ["MPI4PY_RC_INITIALIZE"] = "0"
    if importlib.util.find_spec("mpi4py"):
        importlib.import_module("mpi4py").rc.initialize = False
    for name in BINDINGS:
        if name in wanted or wanted - BIND_NOTHING - set(BINDINGS):
            load(name, name in wanted)
    fields = (line.split(None, 5) for line in Path("/proc/self/maps").read_text().splitlines())
    for library in sorted({parts[5] for parts in fields if len(parts) == 6 and ".so" in parts[5]}):
        say("library", library)


main()
say("end", "")
