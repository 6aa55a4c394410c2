"""A shared store with local files behind it, for the results that it cannot take."""

import contextlib
from collections.abc import Callable

from mcp_cache_proxy.store.base import Damaged, Entry, Gone, Incomplete, Store, StoreError, Unavailable, newest_first
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.log import log


class FallbackStore:
    """What cannot be known without the shared store raises Unavailable: it is never reported gone, or deleted."""

    def __init__(self, shared: Store, local: Store) -> None:
        self._shared, self._local = shared, local
        self._trouble = ""

    def put(self, entry: Entry, data: Buffer) -> None:
        try:
            self._shared.put(entry, data)
        except Unavailable as error:
            if not entry.id.startswith("resp_"):
                raise  # Other machines could not invalidate an answer that is kept here.
            self._report(str(error))
            self._local.put(entry, data)
        else:
            self._report("")

    def get(self, entry_id: str, renew: bool = True) -> Entry:
        return self._from_either(lambda store: store.get(entry_id, renew))

    def read(self, entry_id: str) -> bytes:
        return self._from_either(lambda store: store.read(entry_id))

    def delete(self, entry_id: str) -> bool:
        try:
            was_local = self._local.delete(entry_id)
        except StoreError:
            if self._shared.delete(entry_id) and not self._is_local(entry_id):
                return True
            raise
        try:
            # A write that timed out may have arrived all the same, so an entry can be in both.
            return self._shared.delete(entry_id) or was_local
        except Unavailable as error:
            done = f"The local copy of {entry_id} is deleted, but another" if was_local else entry_id
            raise Unavailable(f"{error} {done} may still be stored there. Delete it again later.") from None

    def entries(self, prefix: str = "resp_") -> list[Entry]:
        local: list[Entry] = []
        with contextlib.suppress(StoreError):  # A container may have no usable folder.
            local = self._local.entries(prefix)
        try:
            shared = self._shared.entries(prefix)
        except Unavailable as error:
            raise Incomplete(f"{error} What it holds cannot be listed.", local) from None
        return newest_first({entry.id: entry for entry in (*shared, *local)}.values())

    def attach(self, entry_id: str, name: str, data: bytes) -> None:
        self._from_either(lambda store: store.attach(entry_id, name, data))

    def attachment(self, entry_id: str, name: str) -> bytes | None:
        return (self._local if self._is_local(entry_id) else self._shared).attachment(entry_id, name)

    def clean(self) -> None:
        self._shared.clean()
        self._local.clean()

    def salt(self) -> bytes:
        return self._shared.salt()

    def _from_either[T](self, action: Callable[[Store], T]) -> T:
        """Files first: a miss there costs microseconds, and a hit does not wait for a server in trouble."""
        try:
            return action(self._local)
        except StoreError as error:
            local_error = error
        try:
            return action(self._shared)
        except Gone:
            raise local_error from None
        except Unavailable as error:
            if isinstance(local_error, Damaged):
                raise local_error from None
            raise Unavailable(f"{error} Try again in a few seconds.") from None

    def _is_local(self, entry_id: str) -> bool:
        with contextlib.suppress(StoreError):
            return bool(self._local.get(entry_id, renew=False))
        return False

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            log(f"{trouble} Results go to local files meanwhile." if trouble else "Results go to Redis again.")
