"""What a real browser's snapshot of a page gives, as the model fills in a form."""

import re

from tests.real import programs
from tests.real.browser import playwright_command, serve_page
from tests.real.session import connect, text_of

ROWS = "".join(
    f"<tr><td><input type=checkbox aria-label=Pick><td>Crate {n}<td>{n % 7 or ''}<td><a href=/towns>Ashby</a>"
    for n in range(400)
)
PAGE = f"""<!DOCTYPE html><title>Depot</title><h1>Stock</h1><label>Password <input type=password></label>
<table><tr><th><input type=checkbox aria-label=All><th>Item<th>Units<th>Town{ROWS}</table>"""


def test_a_row_is_found_ticked_and_counted(tmp_path):
    command = [programs.PROXY, *playwright_command(tmp_path)]
    with serve_page(PAGE, tmp_path) as url, connect(command, cwd=tmp_path) as session:
        session.call("browser_navigate", url=url)
        first = session.call("browser_snapshot")
        counted = session.search(first, "sql: select count(*), count(Units), sum(Units) from t")
        assert f"400,342,{sum(n % 7 for n in range(400))}" in counted

        box = re.search(r'"Pick" \[ref=(\w+)\] \| Crate 143 \| 3 \| Ashby', session.search(first, "Crate 143"))[1]
        field = re.search(r'textbox "Password" \[ref=(\w+)\]', text_of(first))[1]
        session.call("browser_click", target=box)
        session.call("browser_type", target=field, text="hunter2")

        second = session.call("browser_snapshot")
        assert re.search(rf"Ticked: .*{box}\] in Crate 143", text_of(second))
        assert "hunter2" not in text_of(second)
        assert "Crate 143" in session.search(second, "sql: select Item from t where checked")
