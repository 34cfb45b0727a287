"""What the commands do to a curator's folder: read its files, call the computation, store and sign the result.

Each function takes the folder first. They load on first use.
"""

from typing import TYPE_CHECKING, Any

from evenhand_shared.lazy import export

if TYPE_CHECKING:
    from evenhand_curator.workspace.adjustments import adjust as adjust
    from evenhand_curator.workspace.aids import features as features
    from evenhand_curator.workspace.audits import verify as verify
    from evenhand_curator.workspace.batches import transform as transform
    from evenhand_curator.workspace.custody import backup as backup
    from evenhand_curator.workspace.custody import log as log
    from evenhand_curator.workspace.custody import restore as restore
    from evenhand_curator.workspace.custody import rotate as rotate
    from evenhand_curator.workspace.custody import set_passphrase as set_passphrase
    from evenhand_curator.workspace.explanations import explain as explain
    from evenhand_curator.workspace.forgetting import expired as expired
    from evenhand_curator.workspace.forgetting import forget as forget
    from evenhand_curator.workspace.joint_audits import combine as combine
    from evenhand_curator.workspace.links import link as link
    from evenhand_curator.workspace.monitoring import monitor as monitor
    from evenhand_curator.workspace.releases import prepare as prepare
    from evenhand_curator.workspace.setup import init as init
    from evenhand_curator.workspace.standing import status as status
    from evenhand_curator.workspace.studies import describe as describe
    from evenhand_curator.workspace.studies import study as study
    from evenhand_curator.workspace.withdrawals import withdraw as withdraw

_MODULES = {
    "adjust": "adjustments",
    "backup": "custody",
    "combine": "joint_audits",
    "expired": "forgetting",
    "explain": "explanations",
    "describe": "studies",
    "features": "aids",
    "forget": "forgetting",
    "init": "setup",
    "link": "links",
    "log": "custody",
    "monitor": "monitoring",
    "prepare": "releases",
    "restore": "custody",
    "rotate": "custody",
    "set_passphrase": "custody",
    "status": "standing",
    "study": "studies",
    "transform": "batches",
    "verify": "audits",
    "withdraw": "withdrawals",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return export(__name__, _MODULES, name)
