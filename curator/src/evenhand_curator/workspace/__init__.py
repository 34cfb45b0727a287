"""What the commands do to a curator's folder: read its files, call the computation, store and sign the result.

Each function takes the folder first.
"""

lazy from evenhand_curator.workspace.adjustments import adjust
lazy from evenhand_curator.workspace.aids import features
lazy from evenhand_curator.workspace.audits import verify
lazy from evenhand_curator.workspace.batches import transform
lazy from evenhand_curator.workspace.custody import backup, log, restore, rotate, set_passphrase
lazy from evenhand_curator.workspace.explanations import explain
lazy from evenhand_curator.workspace.forgetting import expired, forget
lazy from evenhand_curator.workspace.joint_audits import combine
lazy from evenhand_curator.workspace.links import link
lazy from evenhand_curator.workspace.monitoring import monitor
lazy from evenhand_curator.workspace.releases import prepare
lazy from evenhand_curator.workspace.setup import init
lazy from evenhand_curator.workspace.standing import status
lazy from evenhand_curator.workspace.studies import describe, study
lazy from evenhand_curator.workspace.withdrawals import withdraw

__all__ = [
    "adjust",
    "backup",
    "combine",
    "describe",
    "expired",
    "explain",
    "features",
    "forget",
    "init",
    "link",
    "log",
    "monitor",
    "prepare",
    "restore",
    "rotate",
    "set_passphrase",
    "status",
    "study",
    "transform",
    "verify",
    "withdraw",
]
