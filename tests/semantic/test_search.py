"""Searching by meaning with the real model, through the library."""

import itertools
import json
import re

import pytest

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.modes import Searcher
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.semantic import search
from mcp_cache_proxy.support.worker import Workers


class Stored(Links):
    def __init__(self, embeddings=b""):
        self.embeddings, self.saves = embeddings, 0

    def load_embeddings(self):
        return self.embeddings

    def save_embeddings(self, embeddings):
        self.embeddings, self.saves = embeddings, self.saves + 1


@pytest.fixture(scope="module")
def workers():
    workers = Workers()
    yield workers
    workers.rest()


@pytest.fixture
def searcher(model_folder, workers, monkeypatch):
    monkeypatch.setattr(search, "FIRST_SECONDS", 25)  # A busy machine must not change what is found.

    return lambda text, stored=None: Searcher(document_of([text]), workers, model_folder, stored)


@pytest.mark.parametrize(
    ("query", "answer"), [("bike storage", "locked shed"), ("sick leave", "stay at home"), ("payday", "Salaries")]
)
@pytest.mark.parametrize("mode", ["text", "semantic"])
def test_other_words_find_the_passage(searcher, handbook, query, answer, mode):
    page = searcher(handbook).search(Request(query, mode))
    assert re.fullmatch(r"No exact match.* Closest in meaning:", page.headline)
    assert answer in page.hits[0].text


def test_a_record_is_found_and_shown_with_its_other_fields(searcher):
    things = ["umbrella", "violin", "saucepan", "ladder", "pillow", "hammer"]
    records = [{"sku": 1000 + n, "label": things[n % 6]} for n in range(200)] + [{"sku": 7, "label": "sofa"}]
    hit = searcher(json.dumps(records)).search(Request("couch")).hits[0]
    assert (hit.where, json.loads(hit.text)) == ("$[200]", records[200])


def test_exact_matches_lead_the_merged_ranking(searcher, handbook):
    page = searcher(handbook).search(Request("canteen", "semantic"))
    assert page.headline.startswith("1 exact match")
    assert ["canteen" in hit.text for hit in page.hits].count(True) == 1
    assert "canteen" in page.hits[0].text


def test_a_word_too_many_leaves_the_keyword_reply_as_it_is(searcher, handbook, workers, tmp_path):
    request = Request("bicycles locked shed whereabouts")
    without_model = Searcher(document_of([handbook]), workers, tmp_path)
    assert searcher(handbook).search(request).render() == without_model.search(request).render()


@pytest.mark.parametrize("query", ["locked shed", "part 99812", "torque_limit"])
def test_a_good_hit_or_an_absent_code_costs_no_embedding(searcher, handbook, query):
    stored = Stored()
    assert "meaning" not in searcher(handbook, stored).search(Request(query)).render()
    assert not stored.saves


def test_pages_follow_one_another(searcher, handbook):
    search = searcher(handbook).search
    whole = search(Request("brass valve leaking", "semantic", limit=12)).hits
    first = search(Request("brass valve leaking", "semantic", limit=5))
    second = search(Request("brass valve leaking", "semantic", limit=7, offset=first.next_offset))
    assert [hit.where for hit in first.hits + second.hits] == [hit.where for hit in whole]
    assert [hit.offset for hit in whole] == list(range(12))
    assert "past the last" in search(Request("brass valve leaking", "semantic", offset=9999)).render()


def test_context_lines_are_honoured(searcher, handbook):
    search = searcher(handbook).search
    alone, wider = (search(Request("payday", "semantic", context_lines=count)).hits[0].text for count in (0, 4))
    assert "Salaries" in alone and "## The" not in alone
    assert alone in wider and "## The" in wider


def test_a_text_without_words_has_nothing_close(searcher):
    page = searcher(json.dumps(list(range(5000)))).search(Request("prime numbers", "semantic"))
    assert page.headline.endswith("Nothing is close in meaning.") and not page.hits


def test_a_query_in_a_script_that_the_model_lacks_is_searched_by_keywords(searcher):
    page = searcher("A sofa. 数据库连接失败").search(Request("数据库", "semantic"))
    assert "数据库" in page.hits[0].text and "only English" in page.advice


def test_embeddings_are_made_once_and_damaged_ones_again(searcher, handbook):
    stored = Stored()
    first = searcher(handbook, stored).search(Request("payday"))
    assert searcher(handbook, stored).search(Request("payday")).render() == first.render()
    assert stored.saves == 1
    for unfit in (stored.embeddings[:-5], stored.embeddings[:40], b"rubbish"):
        damaged = Stored(unfit)
        assert searcher(handbook, damaged).search(Request("payday")).hits[0] == first.hits[0]
        assert len(damaged.embeddings) == len(stored.embeddings)


def test_out_of_time_it_gives_the_best_so_far_and_goes_on_next_time(searcher, monkeypatch):
    monkeypatch.setattr(search, "FIRST_SECONDS", 0)
    monkeypatch.setattr(search, "LATER_SECONDS", 0)
    words = ["red", "green", "tall", "round", "heavy", "smooth", "wooden"]
    records = [{"label": " ".join(some) + " table"} for some in itertools.permutations(words, 4)] + [{"label": "sofa"}]
    ask = searcher(json.dumps(records)).search
    pages = [ask(Request("couch")) for _ in range(2)]
    shares = [int(re.search(r"\((\d+)% of the text compared\)", page.headline)[1]) for page in pages]
    assert shares[0] < shares[1] < 100
    assert "sofa" in pages[0].hits[0].text
