"""`mcp-cache doctor`."""

from typing import Any

import click

from mcp_cache_proxy.cli.options import PROXY_PARSING, ServerCommand, json_option, proxy_options, settings_of
from mcp_cache_proxy.cli.output import echo_json, styled
from mcp_cache_proxy.clients import checks
from mcp_cache_proxy.search.semantic import model
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.transport import is_url

_COLORS = {"ok": "green", "note": "yellow", "fail": "red"}


@click.command(cls=ServerCommand, context_settings=PROXY_PARSING)
@click.option(
    "--download",
    multiple=True,
    type=click.Choice(["tokenizer", "model"]),
    help="Fetch the tokenizer's vocabulary, or the model for semantic search.",
)
@json_option
@proxy_options
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[COMMAND [ARGS]... | URL]")
@click.pass_context
def doctor(
    context: click.Context, /, download: tuple[str, ...], as_json: bool, command: tuple[str, ...], **options: Any
) -> None:
    """Check the cache folder, the tokenizer and your clients' configs. With a command or a URL, also reach that
    server through the proxy. Takes the proxy's options. Exits with 1 if a check fails.

    \b
    Examples:
      mcp-cache doctor --download tokenizer
      mcp-cache doctor --client cursor npx -y @playwright/mcp
      mcp-cache doctor https://example.com/mcp
    """
    settings = settings_of(**options)
    if "tokenizer" in download:
        tokens.download_vocabulary(settings.cache_dir)
    if "model" in download:
        model.download_model()
    findings = [*checks.of_setup(settings)]
    if command and is_url(command[0]):
        findings += checks.of_url(command[0], _proxy_words(context.obj.args), settings)
    elif command:
        findings += checks.of_command([*_proxy_words(context.obj.args[: -len(command)]), "--", *command], settings)
    if as_json:
        echo_json(dumps(findings))
    else:
        for finding in findings:
            _echo_finding(finding)
    context.exit(any(finding.state == "fail" for finding in findings))


def _echo_finding(finding: checks.Finding) -> None:
    state, subject = styled(f"{finding.state:4}", _COLORS[finding.state]), styled(finding.subject, bold=True)
    click.echo(f"{state}  {subject}: {styled(' '.join(finding.text.split()))}")
    if finding.fix:
        click.echo(styled(f"      Fix: {finding.fix}"))


def _proxy_words(words: list[str]) -> list[str]:
    """The options as they were typed, without doctor's own."""
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word not in ("--json", "--") and not word.startswith("--download") and before != "--download"
    ]
