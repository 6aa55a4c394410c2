"""Asking about tables without a worker process, which would make hundreds of cases slow."""

import json

from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.page import Request
from mcp_cache_proxy.search.programs import jq as jq_mode
from mcp_cache_proxy.search.programs.sql.answers import answer

EVERYTHING = {"limit": 10**6, "most_chars": 10**9, "as_json": True}


def lines(line, count):
    return "".join(line(n) + "\n" for n in range(count))


class Asked:
    def __init__(self, *texts):
        self.document = document_of(texts)

    def sql(self, statement, **options):
        """The reply as the model reads it."""
        return answer({"": self.document}, {}, Request(statement, **options)).render()

    def rows(self, statement="from t", **parsing):
        page = answer({"": self.document}, {}, Request(statement, **EVERYTHING))
        return [json.loads(hit.text, **parsing) for hit in page.hits]

    def value(self, statement):
        ((value,),) = (row.values() for row in self.rows(statement))
        return value

    def jq(self, program, **parsing):
        page = jq_mode.search(self.document, Request(program, **EVERYTHING))
        return [json.loads(hit.text, **parsing) for hit in page.hits]

    def jq_reply(self, program):
        return jq_mode.search(self.document, Request(program)).render()
