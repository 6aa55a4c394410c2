"""What the diff shows of a server's command."""

import pytest

from mcp_cache_proxy.clients.configs.diff import mask_command


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("npx -y @playwright/mcp@latest --headless", "npx -y @playwright/mcp@latest --headless"),
        ("/usr/bin/python3.12 -m my_server hunter2", "/usr/bin/python3.12 -m my_server ***"),
        ("server hunter2", "server ***"),
        ("server -phunter2 --key=hunter2 --pin hunter2", "server *** --key=*** --pin ***"),
        ("npx --token hunter2 server", "npx --token *** ***"),
        ("uvx https://me:hunter2@git.example/server", "uvx ***"),
        ("docker run -i --rm -e KEY=hunter2 image", "docker run -i --rm -e *** ***"),
        ("env KEY=hunter2 server", "env *** ***"),
    ],
)
def test_only_words_known_to_be_harmless_are_shown(command, shown):
    assert " ".join(mask_command(command.split())) == shown
