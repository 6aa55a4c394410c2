"""Any text: the fallback."""

from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack


class Plain(Sectioned):
    @classmethod
    def start_in(cls, text: str) -> int | None:
        return 0

    def outline(self, room: int) -> str:
        ending = self.text[max(room // 2, len(self.text) - room // 5) :].strip()
        lines = self.text.count("\n") + (not self.text.endswith("\n"))
        return stack(
            f"{plural(lines, 'line')}. Starts:",
            clip(self.text[:room].strip(), room // 2),
            ending and f"Ends:\n…{ending}",
        )
