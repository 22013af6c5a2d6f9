import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and give the path as a user would type it."""

    def save(content, name="sample.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def edges_of():
    return lambda graph: {frozenset((graph.names[u], graph.names[v])) for u, v in graph.edges()}


@pytest.fixture
def moves_of():
    def moves(matrix):
        return {
            (label, matrix.labels[matrix.indices[k]]): matrix.probabilities[k]
            for state, label in enumerate(matrix.labels)
            for k in range(matrix.indptr[state], matrix.indptr[state + 1])
        }

    return moves
