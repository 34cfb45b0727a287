"""What the commands do to a curator's folder: read its files, call the computation, store and sign the result.

Each function takes the folder first. They load on first use.
"""

from typing import TYPE_CHECKING, Any

from evenhand_shared.lazy import export

if TYPE_CHECKING:
    from evenhand_curator.workspace.audits import verify as verify
    from evenhand_curator.workspace.batches import transform as transform
    from evenhand_curator.workspace.links import link as link
    from evenhand_curator.workspace.releases import prepare as prepare
    from evenhand_curator.workspace.setup import init as init

_MODULES = {
    "init": "setup",
    "link": "links",
    "prepare": "releases",
    "transform": "batches",
    "verify": "audits",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return export(__name__, _MODULES, name)
