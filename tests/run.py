"""Run the tests in an environment of their own: `python3 tests/run.py [pytest arguments]`.

Needs only Python. The environment lives under `.cache/` and is made again when `pyproject.toml` changes.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".cache" / f"tests-{sys.version_info.major}.{sys.version_info.minor}"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")


def prepare_environment():
    import tomllib  # Absent from the older Pythons that main() turns away.

    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    wanted = f"{ROOT}\n{sys.version}\n{project}"
    stamp = ENVIRONMENT / ".installed"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing the project and its extras into {ENVIRONMENT}", flush=True)
    venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt", with_pip=True)
    extras = ",".join(tomllib.loads(project)["project"]["optional-dependencies"])
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"], cwd=ROOT):
        sys.exit("The installation failed; pip's messages are above.")
    stamp.write_text(wanted, encoding="utf-8")


def main():
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before pip can check the version.
        sys.exit("mcp-cache needs Python 3.11 or later.")
    prepare_environment()
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    command = [PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:]]
    return subprocess.call(command, cwd=ROOT, env={**os.environ, "PATH": path})


if __name__ == "__main__":
    sys.exit(main())
