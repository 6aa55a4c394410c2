"""What jq and JSONPath share: running on each input, and one page of the values."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mcp_cache_proxy.documents.part import NoFocus
from mcp_cache_proxy.formats.json.values import decode, pruned
from mcp_cache_proxy.search.page import Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.search.programs.inputs import Input
from mcp_cache_proxy.support.wording import clip, listing, stack

_EMPTY = frozenset(("null", "0", "[]", "{}"))
"""What a program gives where it has not found what it looks for."""

_USUAL_VALUES, _USUAL_CHARS, _LEAST_CHARS = 50, 4000, 600
_REMARK_CHARS = 200


class Outcome[T](NamedTuple):
    """What a program made of one input."""

    input: Input
    values: Sequence[T]
    is_empty: bool
    """Whether it found nothing: it failed, or has no values but such as `null` and `0`."""
    error: str = ""


def is_empty(json: str) -> bool:
    """Also `{"title":null}`, which a program has built and found nothing to put in."""
    return json in _EMPTY or (
        "null" in json and re.fullmatch(r'(?:[\[\]{},]|null|"(?:[^"\\]|\\.)*+":)++', json) is not None
    )


def telling[T](outcomes: Sequence[Outcome[T]]) -> list[Outcome[T]]:
    """The outcomes to show: those that found something or, failing that, the likeliest to have been meant."""
    found = [outcome for outcome in outcomes if not outcome.is_empty]
    if found:
        return [outcome for outcome in found if not outcome.input.is_remark] or found
    ran = [outcome for outcome in outcomes if not outcome.error] or outcomes
    return [max(ran, key=lambda outcome: (not outcome.input.is_incidental, len(outcome.input.json)))]


def others[T](outcomes: Sequence[Outcome[T]], shown: Sequence[Outcome[T]], spell: Callable[[Input, T], str]) -> str:
    """What became of the inputs that are not shown. A wrapper or a note that gave nothing is not worth a word."""

    def result(outcome: Outcome[T]) -> str:
        first = spell(outcome.input, outcome.values[0]) if outcome.values else "nothing"
        more = ", …" if len(outcome.values) > 1 else ""
        return f"fails: {outcome.error}" if outcome.error else f"gives {first}{more}"

    seen = {outcome.input for outcome in shown}
    rest = [one for one in outcomes if one.input not in seen and not (one.is_empty and one.input.is_incidental)]
    results = (clip(f"{outcome.input.title} {result(outcome)}", _REMARK_CHARS // 2) for outcome in rest)
    return listing("It also ran on the other parts", results, len(rest), _REMARK_CHARS)


def page_of[T](
    request: Request,
    shown: Sequence[Outcome[T]],
    spell: Callable[[Input, T], tuple[str, str]],
    nouns: tuple[str, str],
    titled: bool,
) -> Page:
    """`spell` gives a value's place and its JSON. `titled` puts the values under the name of their input."""
    total, cut = sum(len(outcome.values) for outcome in shown), dict[str, int]()
    measure = Measure(*nouns, _USUAL_VALUES, _USUAL_CHARS, request.most_chars, _LEAST_CHARS)
    # Where more values follow, none takes the whole page.
    most = request.room(_USUAL_CHARS, request.most_chars) // (1 if 1 in (total, request.limit) else 2)

    def show(item: tuple[Input, T], room: int) -> Hit:
        where, json = spell(*item)
        if (size := len(json)) > min(room, most):
            json = pruned(decode(json.encode()), NoFocus(), min(room, most))
            cut[json] = size
        return Hit(where, json, header=f"In {item[0].title}:" if titled else "")

    values = ((outcome.input, value) for outcome in shown for value in outcome.values)
    page = fill_page(request, values, show, measure, total=total)
    if sizes := [cut[hit.text] for hit in page.hits if hit.text in cut]:
        page.advice = stack(
            page.advice,
            f"… marks what is left out of a value of {max(sizes):,} characters. Select inside it or slice it "
            "([10:20]); limit=1 gives one value all the room.",
        )
    return page
