"""One awkward definition in each language is read whole, and nothing beside it."""

import pytest

from tests.formats.text.reading import read

DEFINITIONS = {
    "Server.Handle": "func (s *Server[T]) Handle(\n\tw Writer,\n) error {\n\tq := `a\nraw\n`\nloop:\n\treturn q\n}",
    "Config": "type Config struct {\n\tport int\n}",
    "take": "#[inline]\npub(crate) async unsafe fn take<U>(&self) -> U\nwhere\n    U: Send,\n{\n    self.0\n}",
    "group": "@Override\npublic static <T> Map<String, List<T>> group(List<T> in,\n    int b) throws Io {\n  a();\n}",
    "Get": "public async Task<Result> Get(int id)\n{\n#if DEBUG\n    a();\n#endif\n}",
    "Pool::take": "std::vector<int> Pool::take(int a) const {\n  return a;\n}",
    "useThing": "export const useThing = async <T,>({ a = f() }: Props): Promise<T> => {\n  return a;\n};",
    "second": "suspend fun <T> List<T>.second(): T {\n    return a\n}",
}
OTHERS = "".join(f"function step{number}(x) {{\n  return x;\n}}\n\n" for number in range(40))


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_definition(name):
    assert read(f"{OTHERS}{DEFINITIONS[name]}\n\n{OTHERS}", name) == [DEFINITIONS[name]]


@pytest.mark.parametrize("spelling", ["{:6}\t{}", "{:6}→{}", "{}: {}", "{:4} | {}"])
def test_source_with_a_number_before_each_line(spelling):
    lines = [spelling.format(number, line) for number, line in enumerate(OTHERS.split("\n"), 1)]
    assert read("\n".join(lines), "step7") == ["\n".join(lines[28:31])]
