"""What the model is given to read, and when it is asked at all."""

import json

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.semantic import sentences
from mcp_cache_proxy.search.semantic.fallback import is_worth_trying
from mcp_cache_proxy.search.semantic.wordpiece import WordPiece


def texts(text):
    return [sentence.text for sentence in sentences.sentences_of(document_of([text]))[0]]


def test_a_sentence_stands_under_its_heading(handbook):
    later = "The shed is locked at night and opened again by the porter soon after he arrives for work in the morning"
    found = texts(handbook.replace("behind the canteen.", f"behind the canteen. {later}."))
    assert f"Parking : {later}" in found


def test_keys_numbers_and_addresses_are_left_out():
    record = {
        "id": "3f9a77c1",
        "price": 12.5,
        "label": "gardenHose",
        "link": "https://example.org/a",
        "note": "<b>Green</b>",
    }
    assert texts(json.dumps(record)) == ["garden Hose Green"]


def test_lines_that_differ_only_in_numbers_are_read_once():
    log = "".join(f"2024-05-01 10:00:{n % 60:02} INFO served request {n} in {n % 7} ms\n" for n in range(3000))
    read = " ".join(texts(log + "2024-05-01 11:00:00 ERROR disk quota exceeded\n"))
    assert read.count("served request") == read.count("disk quota exceeded") == 1


def test_a_script_that_repeats_the_page_does_not_take_its_place():
    fact = "Tickets can be returned within a week."
    page = f"<!doctype html><html><head><script>{fact}</script></head><body><p>{fact}</p></body></html>"
    found = sentences.sentences_of(document_of([page]))[0]
    assert [(sentence.words, sentence.part.weight(sentence.passage)) for sentence in found] == [(fact[:-1], 1)]


def test_a_very_long_text_is_sampled_from_end_to_end(handbook, monkeypatch):
    monkeypatch.setattr(sentences, "_MOST_CHARS", len(handbook) // 3)
    document = document_of([handbook])
    found, share = sentences.sentences_of(document)
    numbers, total = [sentence.passage for sentence in found], len(document.main.passages)
    assert 0.2 < share < 0.5
    assert min(numbers) < total * 0.15 and max(numbers) > total * 0.85


@pytest.mark.parametrize(
    "query", ["refund", "Ceylon", "force TLS everywhere", "custom 404 page", "who can't sign in?", "tea and/or café"]
)
def test_words_are_worth_a_search_by_meaning(query):
    assert is_worth_trying(Request(query))


@pytest.mark.parametrize(
    "query",
    [
        *("7731", "order 77", "invoice number INV-2231", "9f3a7c1e", "release v2.4.1", "ENOENT", "LAX"),
        *("max_retries", "getUserName", "config.yaml", "/usr/bin/", "--dry-run", "ann@example.org", "$HOME"),
        *('"exactly these words"', "error|warning", ".items | length", "数据库连接", "word " * 50),
    ],
)
def test_what_can_only_be_found_as_typed_is_not(query):
    assert not is_worth_trying(Request(query))


def test_a_case_sensitive_search_is_literal():
    assert not is_worth_trying(Request("refund", case_sensitive=True))


def test_words_are_cut_into_the_longest_known_pieces():
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "un", "und", "##o", "##ing", "cafe", "?"]
    tokenizer = WordPiece(vocabulary)
    pieces = [vocabulary[number] for number in tokenizer.encode("Undoing CAFÉ? undone")]
    assert pieces == ["[CLS]", "und", "##o", "##ing", "cafe", "?", "[UNK]", "[SEP]"]
    assert len(tokenizer.encode("cafe " * 1000)) == 128
