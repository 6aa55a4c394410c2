"""The official conformance suite's client scenarios, with the proxy as the HTTP client."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.real import programs

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"

# With None, the scenario chooses the revision.
SCENARIOS = [
    ("initialize", None),
    ("elicitation-sep1034-client-defaults", None),
    ("sse-retry", None),
    ("request-metadata", None),
    ("sep-2322-client-request-state", None),
    ("http-standard-headers", None),
    ("http-custom-headers", None),
    ("http-invalid-tool-headers", None),
    ("json-schema-ref-no-deref", None),
    *(
        (name, revision)
        for name in ("tools_call", "json-schema-2020-12-preservation", "auth/metadata-default", "auth/scope-step-up")
        for revision in (HANDSHAKE, STATELESS)
    ),
    *(
        (f"auth/{name}", None)
        for name in (
            *("metadata-var1", "metadata-var2", "metadata-var3", "metadata-issuer-mismatch", "resource-mismatch"),
            *("scope-from-www-authenticate", "scope-from-scopes-supported", "scope-omitted-when-undefined"),
            *("scope-retry-limit", "offline-access-scope", "offline-access-not-supported"),
            *("token-endpoint-auth-basic", "token-endpoint-auth-post", "token-endpoint-auth-none"),
            *("basic-cimd", "pre-registration", "client-credentials-basic", "authorization-server-migration"),
            *("2025-03-26-oauth-metadata-backcompat", "2025-03-26-oauth-endpoint-fallback"),
            *("iss-supported", "iss-not-advertised", "iss-supported-missing", "iss-wrong-issuer"),
            *("iss-unexpected", "iss-normalized"),
        )
    ),
]

# All are optional extensions. docs/remote.md gives the same reasons.
NOT_APPLICABLE = {
    "auth/client-credentials-jwt": "a client has a secret here, not a private key",
    "auth/enterprise-managed-authorization": "it needs a token from the company's identity provider",
    "auth/wif-jwt-bearer": "it needs a token from the workload's platform",
    "auth/dpop": "mcp.client.oauth makes no DPoP proofs",
    "auth/dpop-nonce": "mcp.client.oauth makes no DPoP proofs",
    "sep-2640-client-no-prefetch": "loading skills is the client's work",
    "sep-2640-client-verify-digest": "loading skills is the client's work",
    "sep-2640-client-verify-size": "loading skills is the client's work",
    "sep-2640-client-verify-frontmatter": "loading skills is the client's work",
}


def test_every_scenario_is_run_or_has_its_reason():
    listing = subprocess.check_output([*programs.npm_program("conformance"), "list", "--client"], text=True)
    assert set(re.findall(r"(?m)^ +- (\S+)", listing)) == {name for name, _ in SCENARIOS} | set(NOT_APPLICABLE)


@pytest.mark.parametrize(("scenario", "revision"), SCENARIOS)
def test_scenario(scenario, revision, tmp_path):
    client = shlex.join([sys.executable, str(Path(__file__).with_name("conformance_client.py"))])
    options = ["--scenario", scenario, "--command", client, "--timeout", "120000", "-o", tmp_path]
    if revision:
        options += ["--spec-version", revision]
    done = subprocess.run([*programs.npm_program("conformance"), "client", *options], capture_output=True, text=True)
    (report,) = tmp_path.rglob("checks.json")
    checks = json.loads(report.read_bytes())
    faults = [(check["id"], check["description"]) for check in checks if check["status"] in ("FAILURE", "WARNING")]
    assert not faults, done.stderr
    assert any(check["status"] == "SUCCESS" for check in checks)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in next(tmp_path.rglob("stderr.txt")).read_text()
