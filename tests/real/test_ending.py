"""Claude Code ends a server fast and signals only its direct child, which is the proxy."""

import contextlib
import signal
import time

import psutil

from tests.real import programs
from tests.real.browser import playwright_command, serve_page
from tests.real.material import VOUCHER, shop_page
from tests.real.session import connect

ENDING = [(0, "SIGINT"), (0.1, "SIGTERM"), (0.4, "SIGKILL")]


def working_in(folder):
    """The live processes whose working folder is this test's own, which finds those that lost their parent."""
    return {process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(folder)}


def describe_living(processes):
    living = {}
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living[process] = " ".join(process.cmdline())[:200]
    return living


def test_no_worker_server_or_browser_outlives_the_proxy(tmp_path):
    command = [programs.PROXY, "--client", "claude-code", *playwright_command(tmp_path)]
    with serve_page(shop_page(200), tmp_path) as url, connect(command, cwd=tmp_path) as session:
        session.call("browser_navigate", url=url)
        # A regular expression runs in the worker, so this starts one.
        assert VOUCHER in session.search(session.call("browser_snapshot"), r"/ZX-\d+-\w+/")

        (proxy,) = working_in(tmp_path) & set(psutil.Process().children())
        family = {proxy, *proxy.children(recursive=True), *working_in(tmp_path)}
        assert any("chrom" in process.name() for process in family)

        for pause, name in ENDING:
            time.sleep(pause)
            with contextlib.suppress(psutil.NoSuchProcess):
                proxy.send_signal(signal.Signals[name])

        deadline = time.monotonic() + 5
        while (left := describe_living(family | working_in(tmp_path))) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in left:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        assert list(left.values()) == []
