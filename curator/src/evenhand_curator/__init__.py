"""The curator's side of Evenhand. The names below are its public API; each loads on first use."""

from typing import TYPE_CHECKING, Any

from evenhand_shared.lazy import export

if TYPE_CHECKING:
    from evenhand_curator.air.raw import air_features as air_features
    from evenhand_curator.api.audits import Audit as Audit
    from evenhand_curator.api.audits import audit as audit
    from evenhand_curator.api.audits import verify as verify
    from evenhand_curator.api.joint_audits import JointAudit as JointAudit
    from evenhand_curator.api.joint_audits import combine as combine
    from evenhand_curator.api.lists import link as link
    from evenhand_curator.api.releases import prepare as prepare
    from evenhand_curator.api.studies import compare as compare
    from evenhand_curator.proposing.proposal import propose_settings as propose_settings
    from evenhand_curator.reading.reader import read_table as read_table
    from evenhand_curator.settings import About as About
    from evenhand_curator.settings import Policy as Policy
    from evenhand_curator.settings import Settings as Settings
    from evenhand_curator.transformer import Sanitise as Sanitise

_MODULES = {
    "About": "settings",
    "Audit": "api.audits",
    "JointAudit": "api.joint_audits",
    "Policy": "settings",
    "Settings": "settings",
    "Sanitise": "transformer",
    "air_features": "air.raw",
    "audit": "api.audits",
    "combine": "api.joint_audits",
    "compare": "api.studies",
    "link": "api.lists",
    "prepare": "api.releases",
    "propose_settings": "proposing.proposal",
    "read_table": "reading.reader",
    "verify": "api.audits",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    return export(__name__, _MODULES, name)
