from .factors import FactorModel as FactorModel
from .factors import as_factors as as_factors
from .factors import read_factors as read_factors
from .graph_files import read_graph as read_graph
from .graphs import as_graph as as_graph
from .matrices import as_matrix as as_matrix
from .stochastic import TransitionMatrix as TransitionMatrix
