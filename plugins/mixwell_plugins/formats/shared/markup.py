"""The checks that GraphML and GEXF get before networkx reads them."""

from xml.parsers import expat

from mixwell import InputError
from mixwell.io import InputFile, at_line, library_reader, quoted
from mixwell_plugins.formats.shared.sizes import check_size

_DIRECTIONS = {
    "edgedefault": ("directed", "undirected"),
    "defaultedgetype": ("directed", "undirected", "mutual"),
    "directed": ("true", "false"),
}
_TIMED = {"start", "end", "timestamp"}


def checked_markup(file: InputFile, kind: str) -> bytes:
    """XML states its own encoding, which the parser follows."""
    data = file.data
    check_size(file, data.count(b"<node") + data.count(b"<edge"))
    with library_reader(kind):
        _MarkupCheck().run(data := data.lstrip())
    return data


class _MarkupCheck:
    """Refuses what networkx would expand without bound, drop or invent."""

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.depth = 0
        self.nodes: set[str | None] = set()
        self.ends: dict[str | None, int] = {}

    def run(self, data: bytes) -> None:
        self.parser.EntityDeclHandler = lambda *_: self.refuse("XML entities are not read")
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.Parse(data, True)

    def refuse(self, cause: str) -> None:
        raise at_line(self.parser.CurrentLineNumber, f"{cause}; export a plain graph")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag.upper() == "BIF":
            raise InputError("this is XMLBIF, a Bayesian network, which is not read")
        for name, allowed in _DIRECTIONS.items() if tag in ("graph", "edge") else ():
            if attributes.get(name, allowed[0]) not in allowed:
                self.refuse(f"{name} must be {' or '.join(allowed)}")
        if tag in ("node", "edge", "spell") and _TIMED & attributes.keys():
            self.refuse("this comes and goes in time")
        if tag == "graph":
            self.depth += 1
            if self.depth > 1:
                self.refuse("graphs inside nodes are not read")
        elif tag == "node":
            if "id" not in attributes or attributes["id"] in self.nodes:
                self.refuse("each node needs an id of its own")
            self.nodes.add(attributes["id"])
        elif tag == "edge":
            for end in "source", "target":
                self.ends.setdefault(attributes.get(end), self.parser.CurrentLineNumber)

    def end(self, tag: str) -> None:
        if tag != "graph":
            return
        for end, line in self.ends.items():
            if end not in self.nodes:
                raise at_line(line, f"an edge ends at {quoted(end)}, which is no node; add it")
        self.depth, self.nodes, self.ends = 0, set(), {}
