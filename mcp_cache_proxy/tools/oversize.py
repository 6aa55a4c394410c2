"""Whether a client takes a result as it is."""

import re
from collections.abc import Iterable

from mcp_cache_proxy.protocol.messages import is_marked
from mcp_cache_proxy.protocol.result import ERROR_PATH, Result, is_image, is_link, resource_of, text_of
from mcp_cache_proxy.support import jsontext, tokens
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.limits import MAX_LINE_BYTES, Display, Limits
from mcp_cache_proxy.tools.arrival import Arrival
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.pictures import Picture, TooManyPixels

_BEYOND_DOUBT = 3
"""The estimate is not this many times too high on any kind of text but runs of white space."""
_MOST_MINIFIED = 10
"""Without its spacing and escapes, JSON is not this many times shorter."""
_SERVER_NAME = "x" * 20
"""Stands for the user's name for the server, which a client may print and we do not know."""


def is_ours_to_change(result: Result) -> bool:
    """Not a task or a question, and not the work of a proxy further in."""
    return result.result_type in (None, "complete") and not is_marked(result.meta)


def fits(arrival: Arrival, result: Result) -> bool:
    """True is final. After False, `fits_by_count` may still find that the result fits."""
    shown = _shown_within_caps(arrival, result)
    return shown is not None and arrival.limits.takes(shown, bool(result.is_error))


def fits_by_count(arrival: Arrival, result: Result, context: Context) -> bool:
    """As the tokenizer counts, if its vocabulary is at hand."""
    cache_dir, most = context.settings.cache_dir, arrival.limits.own_tokens
    if not tokens.vocabulary_path(cache_dir).exists() or (shown := _shown_within_caps(arrival, result)) is None:
        return False
    if tokens.estimate(" ".join("".join(shown).split())) > _BEYOND_DOUBT * most:
        return False
    try:
        return tokens.has_vocabulary(cache_dir) and context.workers.run(tokens.count, shown, cache_dir) <= most
    except Cancelled:
        raise
    except UserError:
        return False


def shown_texts(arrival: Arrival, result: Result) -> list[str]:
    """What the client puts before its model, a text for each block."""
    limits, blocks = arrival.limits, result.blocks
    display, texts = limits.display, shown_blocks(blocks, limits.display)
    # Clients differ in what they show of an error.
    prefers = "both" if arrival.path == ERROR_PATH else display.prefers
    if result.structured is None or (prefers == "text" and texts):
        is_minified = display.minifies and len(texts) == 1 and not result.is_error
        return [_minified(texts[0].encode(), limits)] if is_minified else texts
    structured = _minified(result.structured, limits)
    if prefers == "structured" and result.is_error:
        return max(texts, [structured], key=lambda copy: sum(map(len, copy)))
    if prefers == "structured":
        return [*shown_blocks((block for block in blocks if block.get("type") != "text"), display), structured]
    if not texts or (display.minifies and texts == [structured]):
        return [structured]
    return [*texts, "\n\n" + structured]


def shown_blocks(blocks: Iterable[Json], display: Display) -> list[str]:
    return [text for block in blocks if (text := _shown(block, display)) is not None]


def is_refused(first_text: str, display: Display) -> bool:
    """Whether the client fails a result that starts with this block, and has no `structuredContent`."""
    if display.takes_bare_json or not re.match(r"\s*[-\d\[]", first_text):
        return False
    try:
        jsontext.loads(first_text.encode(), object)
    except ValueError:
        return False
    return True


def _shown(block: Json, display: Display) -> str | None:
    resource = resource_of(block)
    if display.resources == "json" and (resource or is_link(block)):
        return jsontext.dumps(block)
    if is_link(block):
        return f"[Resource link: {block.get('name')}] {block.get('uri')} ({block.get('description', '')})"
    if display.resources == "labelled" and resource:
        return f"[Resource from {_SERVER_NAME} at {resource.get('uri')}] {text_of(block) or ''}"
    return text_of(block)


def _minified(encoded: Buffer, limits: Limits) -> str:
    """As a client writes JSON that it has parsed. What is no JSON, or far too large anyway, stays as it is."""
    try:
        if len(encoded) <= _MOST_MINIFIED * limits.most_chars:
            return jsontext.dumps(jsontext.loads(encoded, object))
    except ValueError:
        pass
    return str(encoded, "utf-8", "replace")


def _shown_within_caps(arrival: Arrival, result: Result) -> list[str] | None:
    limits = arrival.limits
    if len(arrival.line) > MAX_LINE_BYTES or result.size_bytes > limits.result_bytes:
        return None
    if sum(len(text_of(block) or "") for block in result.blocks) > limits.max_bytes:
        return None
    shown = shown_texts(arrival, result) + ([arrival.note] if arrival.note else [])
    if not limits.within_caps(shown, bool(result.is_error)):
        return None
    return shown if all(_image_fits(block, limits) for block in result.blocks if is_image(block)) else None


def _image_fits(block: Json, limits: Limits) -> bool:
    if len(block["data"]) > limits.image_bytes:
        return False
    try:
        return Picture.of_block(block).fits(limits, limits.image_bytes + 1)
    except UserError as error:
        return not isinstance(error, TooManyPixels)
