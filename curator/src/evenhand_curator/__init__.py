"""The curator's side of Evenhand: its public API."""

lazy from evenhand_curator.air.raw import air_features
lazy from evenhand_curator.api.audits import Audit, audit, verify
lazy from evenhand_curator.api.joint_audits import JointAudit, combine
lazy from evenhand_curator.api.lists import link
lazy from evenhand_curator.api.releases import prepare
lazy from evenhand_curator.api.studies import compare
lazy from evenhand_curator.proposing.proposal import propose_settings
lazy from evenhand_curator.reading.reader import read_table
lazy from evenhand_curator.settings import About, Policy, Settings
lazy from evenhand_curator.transformer import Sanitise

__all__ = [
    "About",
    "Audit",
    "JointAudit",
    "Policy",
    "Sanitise",
    "Settings",
    "air_features",
    "audit",
    "combine",
    "compare",
    "link",
    "prepare",
    "propose_settings",
    "read_table",
    "verify",
]
