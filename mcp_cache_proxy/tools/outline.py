"""Describing a document: for the summary, for `get_response_info`, and for `mcp-cache show`."""

import re
from collections import Counter

from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.support.wording import clip, listing, stack

_MOST_PARTS = 4


def describe(document: Document, room: int) -> str:
    """The server's own short notes, then an outline of each part. Never fails."""
    try:
        return _describe(document, room)
    except Exception:  # A format that fails on a text must not cost the summary.
        return _describe(document_of(document.texts, plain=True), room)


def _describe(document: Document, room: int) -> str:
    notes = [_compact(part.text) for part in document.parts if isinstance(part, Note)]
    parts = [part for part in document.parts if not isinstance(part, Note)]
    shown = sorted(parts, key=lambda part: -len(part.text))[:_MOST_PARTS]
    each = room if len(shown) < 2 else room * 3 // 2 // len(shown)
    binary = Counter(str(blob) for blob in document.blobs)
    return stack(
        *(_both_ends(note, max(room * 3 // 2 // min(len(notes), 3), 40)) for note in notes[:2] + notes[2:][-2:]),
        *(_part(part, each, several=len(parts) > 1) for part in parts if part in shown),
        f"… and {len(parts) - len(shown)} smaller parts" * (len(parts) > len(shown)),
        listing("Binary data", (name + f" ×{n}" * (n > 1) for name, n in binary.items()), len(binary), room // 4, ", "),
    )


def sample_words(document: Document) -> str:
    """A word of the document, so that the example of a search finds something."""
    text = document.main.text
    middle = text[len(text) // 2 :][:2000] + text[:2000]
    found = (
        re.search(r"""(?<=[\s>"',])[A-Z][a-z]{4,12}\b""", middle)
        or re.search(r"(?<![\w\\])[^\W\d_]{4,12}\b", middle)
        or re.search(r"(?<!\\)\w{1,12}", middle)
    )
    return found[0] if found else clip(text.strip(), 8).rstrip("…") or "keywords"


def _part(part: Part, room: int, several: bool) -> str:
    name = part.name + (f" in {part.label}" if part.label else "")
    return f"[{name}] {part.outline(room)}" if several or part.label else part.outline(room)


def _compact(note: str) -> str:
    """Without what repeats the model's own call or only frames the data."""
    note = re.sub(r"### Ran Playwright code\n```\w*\n.*?\n```", "", note, flags=re.DOTALL)
    lines = (line.strip().removeprefix("- ") for line in note.splitlines())
    return "\n".join(
        line
        for line in lines
        if line and not re.fullmatch(r"```\w*|#+ (?:Result|Page|Snapshot|Latest page snapshot)", line)
    )


def _both_ends(note: str, room: int) -> str:
    return note if len(note) <= room else f"{note[: room * 2 // 3]} … {note[-room // 3 :]}"
