"""Puts words in front of one server's command, or takes them away, and checks the result."""

from collections.abc import Sequence
from typing import Any

from mcp_cache_proxy.clients.configs import splices
from mcp_cache_proxy.clients.configs.servers import Server, value_at
from mcp_cache_proxy.clients.configs.splices import Splice
from mcp_cache_proxy.clients.configs.syntax.document import Document, KeyPath, NotEditable, ParseError


def has_empty_args(document: Document, server: Server) -> bool:
    return bool(_holder(document, server).get("args") == [])


def prepend(document: Document, server: Server, words: Sequence[str]) -> Document:
    """Start `server` with `words` before its command. Raises `NotEditable`."""
    text, holder, key = document.text, _holder(document, server), str(server.command_path[-1])
    command = document.field(server.command_path)
    if isinstance(holder[key], list):
        like, in_brackets = document.source(command.items[0]), splices.is_bracketed(text, command)
        spelled = [document.spell(word, like, in_brackets=in_brackets) for word in words]
        edits = [splices.prepend_items(text, command, spelled)]
        return _checked(document, server, edits, {**holder, key: [*words, *holder[key]]})

    args = document.field(_args_path(server)) if "args" in holder else None
    in_brackets = args is None or splices.is_bracketed(text, args)
    source = document.source(command.value)
    spelled = [document.spell(word, source, in_brackets=in_brackets) for word in words[1:]]
    spelled.append(document.move(holder[key], source, source, in_brackets=in_brackets))
    edits = [
        Splice(*command.value, document.spell(words[0], source, in_brackets=command.in_braces)),
        splices.prepend_items(text, args, spelled)
        if args
        else splices.add_list_after(text, command, key, "args", spelled),
    ]
    expected = {**holder, key: words[0], "args": [*words[1:], holder[key], *holder.get("args", [])]}
    return _checked(document, server, edits, expected)


def strip(document: Document, server: Server, count: int) -> Document:
    """Start `server` without the first `count` words of its command. Raises `NotEditable`."""
    text, holder, key = document.text, _holder(document, server), str(server.command_path[-1])
    command = document.field(server.command_path)
    if isinstance(holder[key], list):
        edits = splices.remove_items(text, command, count)
        return _checked(document, server, edits, {**holder, key: holder[key][count:]})

    args = document.field(_args_path(server))
    program, rest = holder["args"][count - 1], holder["args"][count:]
    source = document.source(args.items[count - 1])
    moved = document.move(str(program), source, document.source(command.value), in_brackets=command.in_braces)
    edits = [Splice(*command.value, moved)]
    expected = {**holder, key: program, "args": rest}

    # `args` goes if wrapping added it. Should the client have laid the file out anew, the `--` that
    # is written into an empty list still tells the two apart.
    added = splices.was_added(text, args) or ("--" not in holder["args"] and not _may_require_args(server))
    if not rest and added and (removal := splices.remove_field(text, args, command)):
        del expected["args"]
        return _checked(document, server, [*edits, removal], expected)
    return _checked(document, server, edits + splices.remove_items(text, args, count), expected)


def _holder(document: Document, server: Server) -> dict[str, Any]:
    """The table that holds the server's command and arguments."""
    holder: dict[str, Any] = value_at(document.data, server.command_path[:-1])
    if not isinstance(holder.get("args", []), list):
        raise NotEditable("its args is not a list")
    if "<<" in holder and "args" not in holder:
        raise NotEditable("it may inherit its args through a YAML merge key; give it args of its own")
    return holder


def _may_require_args(server: Server) -> bool:
    """Whether the entry is one of goose, Zed or Copilot CLI, where an empty `args` is safer than none."""
    return server.command_path[0] in ("extensions", "context_servers") or server.entry.get("type") == "local"


def _args_path(server: Server) -> KeyPath:
    return (*server.command_path[:-1], "args")


def _checked(document: Document, server: Server, edits: list[Splice], holder: dict[str, Any]) -> Document:
    """Apply `edits`, provided that the new text means the old data with `holder` in the server's place."""
    try:
        edited = type(document)(splices.apply(document.text, edits))
    except ParseError:
        edited = None
    if edited is None or edited.data != _replaced(document.data, server.command_path[:-1], holder):
        raise NotEditable("its layout cannot be edited safely; change it by hand")
    return edited


def _replaced(data: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = _replaced(data[path[0]], path[1:], value)
    return copy
