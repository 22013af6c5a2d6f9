import mixwell
import networkx as nx
from mixwell.io import InputFile, Reader, at_line


def read_tgf(file: InputFile) -> mixwell.Graph:
    network, names, in_edges = nx.MultiGraph(), {}, False
    for number, line in file.lines(every=True):
        match line.split():
            case []:
                pass
            case ["#"]:
                in_edges = True
            case [key, name] if not in_edges and key not in names and name not in network:
                names[key] = name
                network.add_node(name)
            case [tail, head] if in_edges and tail in names and head in names:
                network.add_edge(names[tail], names[head])
            case _:
                wanted = "the ids of two vertices" if in_edges else "a new id and a new name"
                raise at_line(number, f"expected {wanted}")
    return mixwell.as_graph(network)


@mixwell.hookimpl
def mixwell_readers() -> dict[str, Reader]:
    return {"tgf": Reader("Trivial Graph Format.", graph=read_tgf, extensions=(".tgf",))}
