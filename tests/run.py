"""Run the tests in an environment of their own: `python3 tests/run.py [pytest arguments]`.

Any Python 3 may run this file. The environment lives under `.cache/` and is made again when `pyproject.toml` changes.
"""

import os
import subprocess
import sys

from environment import ROOT, VERSION, create

ENVIRONMENT = ROOT / ".cache" / "tests"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
EXTRAS = "redis,semantic,test,lint"


def prepare_environment():
    wanted = "\n".join([str(ROOT), VERSION, (ROOT / "pyproject.toml").read_text(encoding="utf-8")])
    stamp = ENVIRONMENT / ".installed"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    create(ENVIRONMENT, "--clear")
    print(f"Installing the project and its extras into {ENVIRONMENT}", flush=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".[{EXTRAS}]"], cwd=ROOT):
        sys.exit("The installation failed; pip's messages are above.")
    stamp.write_text(wanted, encoding="utf-8")


def main():
    prepare_environment()
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    command = [PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:]]
    return subprocess.call(command, cwd=ROOT, env={**os.environ, "PATH": path})


if __name__ == "__main__":
    sys.exit(main())
