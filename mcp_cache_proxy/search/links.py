"""What a search may ask for beyond its own document."""

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.support.errors import UserError


class Links:
    """As it is, for a document that is not stored. Whoever has a store overrides what it can give."""

    response_id = ""

    def other(self, response_id: str) -> Document:
        """Another stored result. Raises UserError."""
        raise UserError(f"{response_id} is not in the cache.")

    def changes(self) -> str:
        """All that differs from the earlier result. Raises UserError."""
        raise UserError("There is no earlier result to compare this one with.")

    def load_embeddings(self) -> bytes:
        """Embeddings can be made again, so neither loading nor saving them raises."""
        return b""

    def save_embeddings(self, embeddings: bytes) -> None:
        pass
