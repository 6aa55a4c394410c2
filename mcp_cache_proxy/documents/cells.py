"""The ways in which numbers and times are spelled. A column is read in one way throughout, or not at all."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Literal, NamedTuple

type PlainSpellings = dict[str, str]
"""The cells that are not spelled as JSON and ISO 8601 would spell them, each with that spelling."""

EXACT_DIGITS = 15
"""So many survive in a float."""
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Times(NamedTuple):
    kind: Literal["date", "timestamp", "time"]
    plain: PlainSpellings
    local_days: PlainSpellings | None = None
    """Where several zones were turned into UTC, each cell's day as it is spelled. Times of one zone stay so."""


class _Parts(NamedTuple):
    day: str
    clock: str | None
    zone: str


class Ambiguous(ValueError):
    """The cells look like numbers or times, but reading them so would be a guess, or would lose something."""

    def __init__(self, cell: str, reason: str) -> None:
        self.cell, self.reason = cell, reason


# No leading zero, and no more digits than 64 bits hold: anything else is a code.
_WHOLE = r"-?(?:0|[1-9][0-9]{0,18})"
_NUMBER = rf"{_WHOLE}(?:\.[0-9]+)?(?:[eE][-+]?(?:[0-9]{{1,2}}|[0-2][0-9][0-9]))?"
_WITH_A_COMMA = rf"{_WHOLE}(?:,[0-9]+)?|-?[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}}){{1,5}}(?:,[0-9]+)?"
_FROM_A_COMMA = {".": "", ",": "."}
_GROUP_MARKS = " \xa0\u202f'’"
# With a decimal comma, five cells would not all have three decimals while another has none.
_THOUSANDS = r"(?s)\.\d|,\d+,|\A(?=(?:[^,]*+,){5}).*?(?<![^\n])-?\d{1,3}(?![^\n])"
# Each has a pattern for every cell, one that some cell must hold to rule out the others, and the way to plain digits.
_NUMBER_SPELLINGS: tuple[tuple[str, str, dict[str, str]], ...] = (
    # +1.5, .5 and a typographic minus. A plus before seven digits or more starts a phone number.
    (rf"{_NUMBER}|(?:\+(?![0-9]{{7}})|−)(?!-){_NUMBER}|-?\.[0-9]+", r"(?m)^[-−]|\.", {"+": "", "−": "-"}),
    # 1.234,5
    (_WITH_A_COMMA, r"(?m),(?:\d\d?|\d{4,})$|\.\d{3}[.,]|^-?0,|\d{4},", _FROM_A_COMMA),
    # 1,234.5 and 1,23,456.5
    (rf"{_NUMBER}|-?[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}}){{0,4}},[0-9]{{3}}(?:\.[0-9]+)?", _THOUSANDS, {",": ""}),
    # 1 234,5 and 1'234.5
    (
        rf"-?(?:0|[1-9][0-9]{{0,2}}(?:[{_GROUP_MARKS}][0-9]{{3}}){{0,5}})(?:[.,][0-9]+)?",
        rf"\d[{_GROUP_MARKS}]\d",
        dict.fromkeys(_GROUP_MARKS, "") | {",": "."},
    ),
)

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?"
_ZONE = r" ?(?:Z|[A-Z]{3,4}|[-+][0-9]{2}(?::?[0-9]{2})?)(?: UTC)?"
_DAY_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d/%b/%Y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%b %d, %Y", "%B %d, %Y"),
    *("%a, %d %b %Y", "%a %b %d %Y"),
)
# Git puts the year after the clock.
_OTHER_TIME = rf"""(?x)
    (?P<day> [\w,./\ -]{{6,30}}? )
    (?: ,?[\ T:] (?P<clock> [0-9]?[0-9]:[0-9]{{2}} (?: :[0-9]{{2}} (?:[.,][0-9]{{1,9}})? )? )
        (?: \ ? (?P<half> [AaPp][Mm] ) )? (?P<year> \ [0-9]{{4}} )? (?P<zone> (?-x:{_ZONE}) )? )?
"""


def all_match(pattern: str, cells: Collection[str]) -> bool:
    return all(map(re.compile(pattern).fullmatch, cells))


def is_number(cell: str) -> bool:
    return re.fullmatch(_NUMBER, cell) is not None


def show_a_decimal_comma(cells: Iterable[str]) -> bool:
    """Whether some of a table's cells can only have a decimal comma, and none a decimal point."""
    numbers = filter(None, map(re.compile(r"-?[0-9]++(?:\.[0-9]{3}(?=[.,]))*+([.,])[0-9][0-9]?").fullmatch, cells))
    return {number[1] for number in numbers} == {","}


def are_evidently_whole(cells: Sequence[str], example: str) -> bool | None:
    """For the usual column, in one pass: None unless each cell is empty or a number that plainly loses nothing.

    That is so of short numbers that all have as many decimals as the example, or that are not padded with zeros.
    """
    joined, decimals = "\n".join(cells) + "\n", len(example.partition(".")[2])
    if not is_number(example) or joined.count("\n") != len(cells):
        return None
    short, any_decimals = r"-?(?:0|[1-9][0-9]{0,7}+)", r"(?:\.(?:0|[0-9]{1,18}+(?<!0)))?"
    patterns = [(r"-?(?:0|[1-9][0-9]{0,17}+)", True), (short + any_decimals, False)]
    if 0 < decimals < EXACT_DIGITS // 2:
        patterns.insert(0, (rf"{short}\.[0-9]{{{decimals}}}", False))
    return next((whole for pattern, whole in patterns if re.fullmatch(rf"(?:(?:{pattern})?\n)*+", joined)), None)


def read_numbers(cells: Collection[str], decimal_comma: bool) -> tuple[bool, PlainSpellings] | None:
    """Whether these distinct cells are whole numbers, and their plain spellings. None if they are no numbers."""
    if all_match(_WHOLE, cells):
        return (True, {}) if _fit_64_bits(cells) else None
    known = [(_WITH_A_COMMA, "", _FROM_A_COMMA)] if decimal_comma and all_match(_WITH_A_COMMA, cells) else []
    if not known and all_match(_NUMBER, cells):
        return False, {}
    for pattern, proof, changes in known or _NUMBER_SPELLINGS:
        if all_match(pattern, cells) and re.search(proof, "\n".join(cells)):
            table = str.maketrans(changes)
            plain = {cell: re.sub(r"^(-?)\.", r"\g<1>0.", cell.translate(table)) for cell in cells}
            return all_match(_WHOLE, plain.values()) and _fit_64_bits(plain.values()), plain
    return None


def check_nothing_is_lost(numbers: Collection[str]) -> None:
    """Raises Ambiguous where these distinct cells differ in a way that their values do not."""
    # A program that writes exponents puts one digit before the point, or gives the exponent a sign.
    if "e" in (joined := "\n".join(numbers).lower()) and (code := re.search(r"(?m)^[0-9]{2,}+e[0-9]++$", joined)):
        raise Ambiguous(next(cell for cell in numbers if cell.lower() == code[0]), "looks like a code")
    # Only a padded or a very long number can share its value with another. 5 beside 5.0 does no harm.
    lengths = {len(cell.partition(".")[2]) for cell in numbers}
    if len(lengths) == 1 and max(map(len, numbers)) <= EXACT_DIGITS:
        return
    spelling_of: dict[float, str] = {}
    for cell in numbers:
        other = spelling_of.setdefault(float(cell), cell)
        if other is not cell and _without_zero_fraction(other) != _without_zero_fraction(cell):
            short, long = sorted((cell, other), key=lambda cell: (len(cell), cell))
            raise Ambiguous(long, f'would be the same number as "{short}"')
    if all_match(r"[0-9]{1,2}\.(?:0|[1-9][0-9]?)", numbers):
        for cell in sorted(numbers):
            if cell.endswith(".10") and f"{cell[:-2]}9" in numbers:
                raise Ambiguous(cell, "looks like a version")


def _without_zero_fraction(cell: str) -> str:
    whole, _, fraction = cell.partition(".")
    return cell if fraction.strip("0") else whole.replace("-0", "0")


def _fit_64_bits(cells: Collection[str]) -> bool:
    return max(map(len, cells)) < len(str(2**63)) or all(abs(int(cell)) < 2**63 for cell in cells)


def read_times(cells: Collection[str]) -> Times | None:
    """None if these distinct cells are no times. Raises Ambiguous."""
    if all_match(_DAY, cells):
        return Times("date", {}) if _all_parse(date.fromisoformat, cells) else None
    if all_match(_CLOCK, cells):
        return Times("time", {}) if _all_parse(time.fromisoformat, cells) else None
    if all_match(rf"{_DAY}(?:[T ]{_CLOCK}(?:(?<![T ]..:..)Z)?)?", cells):
        return Times("timestamp", {}) if _all_parse(datetime.fromisoformat, cells) else None
    readings = list(_other_times(cells))
    if len(readings) > 1 and readings[0] != readings[1]:
        raise Ambiguous(min(cells), "may have its day or its month first")
    return readings[0] if readings else None


def _all_parse(parse: Callable[[str], object], cells: Collection[str]) -> bool:
    try:
        return None not in map(parse, cells)
    except ValueError:
        return False


def _other_times(cells: Collection[str]) -> Iterator[Times]:
    """One reading for each spelling of the day that fits every cell."""
    parts = {}
    for cell, found in zip(cells, map(re.compile(_OTHER_TIME).fullmatch, cells), strict=True):
        if not found:
            return
        parts[cell] = _Parts(found["day"] + (found["year"] or ""), _clock(found), (found["zone"] or "").strip())
    days = {each.day for each in parts.values()}
    for day_format in _DAY_FORMATS:
        if _punctuation(day_format) == _punctuation(min(days)):
            with suppress(ValueError, OverflowError):
                yield _plain_times(parts, {day: date.strptime(day, day_format).isoformat() for day in days})


def _punctuation(day: str) -> str:
    return re.sub(r"[%\w]+ *", "_", day)


def _clock(found: re.Match[str]) -> str | None:
    if not found["clock"]:
        return None
    hour, _, rest = found["clock"].partition(":")
    return f"{hour_of_day(hour, found['half'])}:{rest}"


def hour_of_day(hour: str, half: str | None) -> str:
    """In two digits, of twenty-four. `half` is AM or PM."""
    if not half:
        return f"{int(hour):02}"
    first_hour = {"a": 0, "p": 12}[half[0].lower()]
    return f"{first_hour + int(hour) % 12:02}"


def _plain_times(parts: dict[str, _Parts], iso_days: dict[str, str]) -> Times:
    """Raises ValueError."""
    if not (zones := {each.zone for each in parts.values() if each.clock}):
        return Times("date", {cell: iso_days[each.day] for cell, each in parts.items()})
    plain, in_utc = {}, len(zones) > 1
    for cell, (day, clock, zone) in parts.items():
        local = f"{iso_days[day]}T{clock or '00:00'}"
        if in_utc and zone not in ("", "UTC", "GMT"):
            moment = datetime.fromisoformat(local + zone.removesuffix(" UTC")).astimezone(UTC).replace(tzinfo=None)
        else:
            moment = datetime.fromisoformat(local)
        plain[cell] = moment.isoformat()
    return Times("timestamp", plain, {cell: iso_days[each.day] for cell, each in parts.items()} if in_utc else None)
