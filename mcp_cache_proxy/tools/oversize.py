"""Whether a client takes a result as it is."""

from mcp_cache_proxy.protocol.messages import is_marked
from mcp_cache_proxy.protocol.result import Result
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.tools.arrival import Arrival
from mcp_cache_proxy.tools.context import Context
from mcp_cache_proxy.tools.pictures import Picture, TooManyPixels

_BEYOND_DOUBT = 3
"""The cautious estimate is not this many times too high on any kind of text but runs of white space."""


def lets_pass(arrival: Arrival) -> bool:
    """True is final. After False, the tokenizer may still find that the result fits."""
    return arrival.result is None or passes(arrival.result, arrival.limits)


def passes(result: Result, limits: Limits) -> bool:
    if result.result_type not in (None, "complete") or is_marked(result.meta):
        return True
    return _within_caps(result, limits) and limits.fits(*result.counted)


def passes_by_count(result: Result, limits: Limits, context: Context) -> bool:
    cache_dir = context.settings.cache_dir
    if not (_within_caps(result, limits) and tokens.vocabulary_path(cache_dir).exists()):
        return False
    if tokens.cautious_estimate(" ".join("".join(result.counted).split()).encode()) > _BEYOND_DOUBT * limits.own_tokens:
        return False
    try:
        return (
            tokens.has_vocabulary(cache_dir)
            and context.workers.run(tokens.count, result.counted, cache_dir) <= limits.own_tokens
        )
    except UserError, RuntimeError:
        return False


def _within_caps(result: Result, limits: Limits) -> bool:
    return (
        result.size_bytes <= limits.result_bytes
        and limits.within_caps(result.block_texts)  # Spares encoding a structured copy that cannot fit.
        and limits.within_caps(result.counted, bool(result.is_error))
        and all(_image_fits(block, limits) for block in result.images)
    )


def _image_fits(block: dict[str, str], limits: Limits) -> bool:
    if len(block["data"]) > limits.image_bytes:
        return False
    try:
        return Picture.of_block(block).fits(limits, limits.image_bytes + 1)
    except UserError as error:
        return not isinstance(error, TooManyPixels)
