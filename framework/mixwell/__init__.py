"""How long must this Markov chain run, and how do we know?

The public names are those here, and those in `__all__` of the modules `compose`, `distributions`,
`finite`, `io`, `limits`, `martingales`, `numbers`, `plots`, `proofs`, `rates`, `sampling`,
`spaces`, `testing` and `values`. Each loads on first use.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
