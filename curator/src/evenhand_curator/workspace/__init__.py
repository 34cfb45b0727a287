"""What the commands do to a curator's folder: read its files, call the computation, store and sign the result.

Each function takes the folder first. `__init__.pyi` lists them, and they load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
