"""Commands that we name for the model's shell, whose PATH and variables are not ours."""

import shlex
import sys
from pathlib import Path

from mcp_cache_proxy.support.settings import Settings


def show_command(response_id: str, flag: str, settings: Settings) -> str:
    """A store's URL may hold a password, so it is left for the user to give."""
    python = Path(sys.executable)
    script = python.with_name("mcp-cache" + (".exe" if python.suffix == ".exe" else ""))
    program = [script.as_posix()] if script.is_file() else [python.as_posix(), "-P", "-m", "mcp_cache_proxy"]
    folder = [] if settings.cache_dir == Settings().cache_dir else ["--cache-dir", settings.cache_dir.as_posix()]
    store = ["--store", "URL"] if settings.store_url else []
    return shlex.join([*program, "show", response_id, flag, *folder, *store])
