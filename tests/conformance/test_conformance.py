"""The official conformance suite, run on its fixture server direct and then through the proxy."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.conformance.bridge import serve
from tests.real import programs

SERVER = [sys.executable, "-c", "from mcp_everything_server.server import mcp; mcp.run()"]


def run_suite(command, revision, folder):
    """Map each scenario to its checks."""
    suite = programs.npm_program("conformance")
    env = {**os.environ, "PYTHONPATH": programs.conformance_server_source()}
    with serve(command, env, revision) as url:
        subprocess.run([*suite, "server", "--url", url, "--requirements", revision, "-o", folder], timeout=420)
    return {
        re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", report.parent.name)[1]: json.loads(report.read_bytes())
        for report in folder.glob("*/checks.json")
    }


def passed_scenarios(results):
    statuses = {scenario: {check["status"] for check in checks} for scenario, checks in results.items()}
    return {scenario for scenario, seen in statuses.items() if "SUCCESS" in seen and "FAILURE" not in seen}


def passed_checks(results):
    return {
        (scenario, check["id"])
        for scenario, checks in results.items()
        for check in checks
        if check["status"] == "SUCCESS"
    }


def required_scenarios(revision):
    package = Path(programs.npm_program("conformance")[-1]).resolve().parent.parent
    return set(yaml.safe_load((package / "requirements" / f"{revision}.yaml").read_bytes())["server"])


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("revision", "count"), [("2026-07-28", 37), ("2025-11-25", 30)])
def test_whatever_passes_direct_passes_through_the_proxy(revision, count, tmp_path):
    required = required_scenarios(revision)
    assert len(required) == count

    direct = run_suite(SERVER, revision, tmp_path / "direct")
    assert required - passed_scenarios(direct) == set(), "these fail without the proxy"

    proxied = run_suite([programs.PROXY, "--", *SERVER], revision, tmp_path / "proxied")
    assert passed_scenarios(direct) - passed_scenarios(proxied) == set()
    assert passed_checks(direct) - passed_checks(proxied) == set()
