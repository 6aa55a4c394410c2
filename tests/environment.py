"""Make a virtual environment on the Python that `.python-version` names: `python3 tests/environment.py FOLDER`.

Any Python 3 may run this file.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()

_TELL_PATH = (
    "import sys, ensurepip; print(sys.executable if '%d.%d' % sys.version_info[:2] == sys.argv[1] else '', end='')"
)


def output_of(*command):
    """Nothing, if the program is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYENV_VERSION": VERSION})
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()


def launchers():
    yield [sys.executable]
    yield [f"python{VERSION}"]
    yield ["pyenv", "exec", "python"]
    yield ["py", f"-{VERSION}"]
    yield [output_of("uv", "python", "find", "--system", VERSION)]


def find_python():
    for launcher in launchers():
        path = output_of(*launcher, "-c", _TELL_PATH, VERSION)
        if path:
            return path
    sys.exit(
        f"mcp-cache needs Python {VERSION} with venv. Get it with `uv python install {VERSION}`, "
        f"`pyenv install {VERSION}` or from python.org, then run this again."
    )


def create(folder, *options):
    if subprocess.call([find_python(), "-m", "venv", *options, str(folder)]):
        sys.exit(f"Could not make {folder}.")


if __name__ == "__main__":
    create(sys.argv[1])
