"""A client sets up the environment and the working folder for the server. This keeps them the server's, not ours.

It is imported before `disown_python_path` has run, so it imports only what the interpreter has loaded already.
"""

import os
import site
import sys

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

STRICT_VARIABLE = "MCP_CACHE_STRICT"
"""Set by the tests, where a bug must fail instead of passing as a fall-back."""
_SECRETS = ("MCP_CACHE_HEADER", "MCP_CACHE_HEADER_TEMPLATE", "MCP_CACHE_CLIENT_SECRET")
_STORE = "MCP_CACHE_STORE"
_COERCED_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")
"""Under the C locale, Python puts one of these in its own LC_CTYPE (PEP 538), even when it runs with -I."""
_FIRST_ENVIRONMENT = "/proc/self/environ"

# What an interpreter and its libraries need to load and to find the user's folders. A query can read no more than this.
_FOR_WORKERS = {
    "HOME",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
}
_FOR_WINDOWS_WORKERS = {"APPDATA", "LOCALAPPDATA", "PATH", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE"}
_INTERPRETER_SETTINGS = {"PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "PYTHONUTF8"}


def _installation() -> tuple[int, int] | None:
    """What changes when the package's files are replaced."""
    try:
        status = os.stat(os.path.join(_PACKAGE, "__init__.py"))
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def working_folder() -> str:
    """Where this process runs or, once that folder has been removed, where it started."""
    try:
        return os.path.realpath(os.getcwd())
    except OSError:
        return _first_folder


_first_installation = _installation()
_first_folder = os.environ.get("PWD", "")  # For the next line, if the folder is gone already.
_first_folder = working_folder()


def disown_python_path() -> None:
    """Stop importing from PYTHONPATH and the working folder, where the server's modules may be named like ours.

    If this package was found in one of those folders, they only move behind the standard library. Folders of this
    Python itself stay too, since it lists each folder once.
    """
    given = [] if sys.flags.safe_path else sys.path[:1]
    if not sys.flags.ignore_environment and (python_path := os.environ.get("PYTHONPATH")):
        given += python_path.split(os.pathsep)
    foreign = set(map(_normal, given))
    ours = [folder for folder in sys.path if _normal(folder) not in foreign]
    theirs = [folder for folder in sys.path if _normal(folder) in foreign]
    if _normal(os.path.dirname(_PACKAGE)) in foreign:
        at = next((at for at, folder in enumerate(ours) if folder.endswith("-packages")), len(ours))
        sys.path[:] = ours[:at] + theirs + ours[at:]
    else:
        own = tuple(_normal(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix, site.getusersitepackages()))
        sys.path[:] = ours + [folder for folder in theirs if (_normal(folder) + os.sep).startswith(own)]


def _normal(folder: str) -> str:
    return os.path.normcase(os.path.normpath(os.path.join(_first_folder, folder)))


def server_environment() -> dict[str, str]:
    """What the client gave us, without our own secrets."""
    environment = {name: value for name, value in os.environ.items() if name not in _SECRETS}
    if any(mark in environment.get(_STORE, "") for mark in ("@", "salt=")):
        del environment[_STORE]
    if environment.get("LC_CTYPE") in _COERCED_LOCALES:
        del environment["LC_CTYPE"]
        if (given := _given_locale()) is not None:
            environment["LC_CTYPE"] = given
    return environment


def _given_locale() -> str | None:
    """LC_CTYPE as it was before Python started. Linux keeps it; elsewhere Python knows only whether it set its own."""
    try:
        with open(_FIRST_ENVIRONMENT, "rb") as file:
            pairs = [os.fsdecode(pair).partition("=") for pair in file.read().split(b"\0")]
    except OSError:
        import ctypes

        setting = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p)(("PyConfig_Get", ctypes.pythonapi))
        return None if setting(b"coerce_c_locale") else os.environ["LC_CTYPE"]
    return {name: value for name, _, value in pairs}.get("LC_CTYPE")


def worker_environment() -> dict[str, str]:
    names = _FOR_WINDOWS_WORKERS if os.name == "nt" else _FOR_WORKERS
    names = names | {STRICT_VARIABLE} | (set() if sys.flags.ignore_environment else _INTERPRETER_SETTINGS)
    # numpy would start a thread for each core, whose buffers count against the limit on memory.
    return {name: os.environ[name] for name in names if name in os.environ} | {"OPENBLAS_NUM_THREADS": "1"}


def upgrade_notice() -> str:
    """Why code that is loaded late may be missing or may not fit. Empty if the installation is as it was."""
    if _installation() == _first_installation:
        return ""
    return "mcp-cache was upgraded or removed while it was running. Restart this server; stored responses are kept."
