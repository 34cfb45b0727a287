"""The `curator` command. Each module parses, calls and prints; heavy libraries load inside a command."""

from evenhand_curator.cli import custody, handover, research, service, standalone, standing, together
from evenhand_shared.terminal import new_app

app = new_app(
    "curator",
    "Hand data to a vendor without the protected group, and audit the predictions that come back.",
    "curator demo --out demo",
    {
        "To begin": ["demo", "audit"],
        "A release": ["init", "prepare", "verify", "adjust"],
        "Every month": ["transform", "link", "withdraw", "status", "combine"],
        "When a citizen asks": ["explain", "forget"],
        "Research": ["describe", "study", "features"],
        "Records and keys": ["check", "log", "backup", "restore", "rotate", "passphrase"],
    },
)
for module in (handover, standalone, research, service, standing, together, custody):
    app.add_typer(module.commands)
