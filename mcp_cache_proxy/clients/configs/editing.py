"""Edits one server's entry in a config's text, and checks the result."""

from collections.abc import Collection, Sequence
from typing import Any

from mcp_cache_proxy.clients.configs import splices
from mcp_cache_proxy.clients.configs.servers import Server, value_at
from mcp_cache_proxy.clients.configs.splices import Splice
from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, KeyPath, NotEditable, ParseError


def has_empty_args(config: ConfigText, server: Server) -> bool:
    return bool(_holder(config, server).get("args") == [])


def prepend(config: ConfigText, server: Server, words: Sequence[str]) -> ConfigText:
    """Start `server` with `words` before its command. Raises `NotEditable`."""
    text, holder, key = config.text, _holder(config, server), str(server.command_path[-1])
    command = config.field(server.command_path)
    if isinstance(holder[key], list):
        like, in_brackets = config.source(command.items[0]), splices.is_bracketed(text, command)
        spelled = [config.spell(word, like, in_brackets=in_brackets) for word in words]
        edits = [splices.prepend_items(text, command, spelled)]
        return _checked(config, server.command_path, edits, {**holder, key: [*words, *holder[key]]})

    args = config.field(_args_path(server)) if "args" in holder else None
    in_brackets = args is None or splices.is_bracketed(text, args)
    source = config.source(command.value)
    spelled = [config.spell(word, source, in_brackets=in_brackets) for word in words[1:]]
    spelled.append(config.move(holder[key], source, source, in_brackets=in_brackets))
    edits = [
        Splice(*command.value, config.spell(words[0], source, in_brackets=command.in_braces)),
        splices.prepend_items(text, args, spelled)
        if args
        else splices.add_list_after(text, command, key, "args", spelled),
    ]
    expected = {**holder, key: words[0], "args": [*words[1:], holder[key], *holder.get("args", [])]}
    return _checked(config, server.command_path, edits, expected)


def strip(config: ConfigText, server: Server, count: int) -> ConfigText:
    """Start `server` without the first `count` words of its command. Raises `NotEditable`."""
    text, holder, key = config.text, _holder(config, server), str(server.command_path[-1])
    command = config.field(server.command_path)
    if isinstance(holder[key], list):
        edits = splices.remove_items(text, command, count)
        return _checked(config, server.command_path, edits, {**holder, key: holder[key][count:]})

    args = config.field(_args_path(server))
    program, rest = holder["args"][count - 1], holder["args"][count:]
    source = config.source(args.items[count - 1])
    moved = config.move(str(program), source, config.source(command.value), in_brackets=command.in_braces)
    edits = [Splice(*command.value, moved)]
    expected = {**holder, key: program, "args": rest}

    # `args` goes if wrapping added it. Should the client have laid the file out anew, the `--` that
    # is written into an empty list still tells the two apart.
    added = splices.was_added(text, args) or ("--" not in holder["args"] and not _may_require_args(server))
    if not rest and added and (removal := splices.remove_field(text, args, command)):
        del expected["args"]
        return _checked(config, server.command_path, [*edits, removal], expected)
    return _checked(config, server.command_path, edits + splices.remove_items(text, args, count), expected)


def replace_fields(config: ConfigText, path: KeyPath, others: Collection[str], new: dict[str, Any]) -> ConfigText:
    """Put the `new` fields where the one at `path` stands, and take out those of its neighbours called `others`."""
    table: dict[str, Any] = value_at(config.data, path[:-1])
    for key in others:
        if key in table and key != path[-1]:
            table = {name: value for name, value in table.items() if name != key}
            config = _checked(config, path, splices.cut_field(config.text, config.field((*path[:-1], key))), table)
    field = config.field(path)
    spelled = splices.gap_after(config.text, field).join(config.spell_field(*pair) for pair in new.items())
    table = {name: value for name, value in table.items() if name != path[-1]} | new
    return _checked(config, path, [Splice(field.key.start, field.value.end, spelled)], table)


def _holder(config: ConfigText, server: Server) -> dict[str, Any]:
    """The table that holds the server's command and arguments."""
    holder: dict[str, Any] = value_at(config.data, server.command_path[:-1])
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


def _checked(config: ConfigText, path: KeyPath, edits: list[Splice], holder: dict[str, Any]) -> ConfigText:
    """Apply `edits`, provided that the new text means the old data with `holder` around `path`."""
    try:
        edited = type(config)(splices.apply(config.text, edits))
    except ParseError:
        edited = None
    if edited is None or edited.data != _replaced(config.data, path[:-1], holder):
        raise NotEditable("its layout cannot be edited safely; change it by hand")
    return edited


def _replaced(data: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    copy = data.copy()
    copy[path[0]] = _replaced(data[path[0]], path[1:], value)
    return copy
