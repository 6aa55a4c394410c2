"""The filesystem server declares output schemas and repeats each payload in `structuredContent`."""

import json

from tests.real import programs
from tests.real.material import VOUCHER
from tests.real.session import INJECTED_TOOLS, connect, text_of


def test_a_large_file_is_stored_once_and_searched(orders_file):
    command = [programs.PROXY, *programs.npm_program("mcp-server-filesystem"), orders_file.parent]
    with connect(command) as session:
        session.tools()
        summary = session.call("read_text_file", path=str(orders_file))
        assert "structuredContent" not in summary
        assert len(json.dumps(summary)) < 10_000

        assert VOUCHER in session.search(summary, "refunded")
        assert VOUCHER in session.search(summary, "$.orders[?search(@.note, 'refunded')].note")
        assert session.read_back(summary) == orders_file.read_text()
        assert VOUCHER in text_of(session.call("read_text_file", path=str(orders_file), find="refunded"))


def test_only_find_output_schemas_and_large_results_change(orders_file):
    def observe(command):
        with connect(command) as session:
            return session.tools(), session.call("read_text_file", path=str(orders_file), head=5)

    server = [*programs.npm_program("mcp-server-filesystem"), orders_file.parent]
    direct_tools, direct_result = observe(server)
    tools, result = observe([programs.PROXY, *server])

    assert "structuredContent" in direct_result
    assert result == direct_result

    assert "outputSchema" in direct_tools["read_text_file"]
    assert tools.keys() == direct_tools.keys() | INJECTED_TOOLS
    for name, tool in direct_tools.items():
        find = tools[name]["inputSchema"]["properties"].pop("find", None)
        assert bool(find) is tool["annotations"]["readOnlyHint"]
        assert tools[name] == {key: value for key, value in tool.items() if key != "outputSchema"}
