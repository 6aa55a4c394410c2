"""The model for the tests that need it, and a text to search."""

import itertools
import os

import pytest

from mcp_cache_proxy.search.semantic import model

FACTS = {
    "Parking": "Bicycles may be left in the locked shed behind the canteen.",
    "Illness": "Staff who feel unwell should stay at home and ring their manager before nine.",
    "Wages": "Salaries are transferred on the last working day of each month.",
}


@pytest.fixture(scope="session")
def model_folder():
    if os.environ.get("CI") == "true":
        return model.download_model()
    if not model.is_ready():
        pytest.skip("needs the semantic extra and `mcp-cache doctor --download model`, with HF_HOME=.cache/huggingface")
    return model.find_model().vocabulary.parent


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))


@pytest.fixture(scope="session")
def handbook():
    """Oversized Markdown: three facts among many sections on machine parts."""
    parts = ["valve", "gasket", "piston", "bearing", "flange", "spindle", "rotor", "nozzle"]
    metals = ["steel", "brass", "copper", "titanium", "zinc", "nickel"]
    sections = [
        f"## The {metal} {part}\n\n" + f"Tighten the {metal} {part} and inspect its thread for cracks. " * 30
        for metal, part in itertools.product(metals, parts)
    ]
    for at, (title, fact) in enumerate(FACTS.items(), 1):
        sections.insert(12 * at, f"## {title}\n\n{fact}")
    return "# Handbook\n\n" + "\n\n".join(sections)
