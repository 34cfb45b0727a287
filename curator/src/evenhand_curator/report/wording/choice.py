"""Why `auto`, or a study, takes the technique that it does."""

from evenhand_curator.certificate.choice import Choice, Reason
from evenhand_curator.language import Language, translatable

GROUNDS: dict[Reason, str] = {
    "only one": translatable(
        "Of the allowed techniques that were tried, it alone qualified on hiding the group and on fairness."
    ),
    "most accurate": translatable(
        "Of the allowed techniques that qualified on hiding the group and on fairness, it ranked people best."
    ),
    "least intrusive": translatable(
        "It ranked people within 0.01 AUC of the best technique that hides the group, and needs less of a person's "
        "group or of chance to score them."
    ),
    "most faithful": translatable(
        "It ranked people within 0.01 AUC of the best technique that hides the group, and keeps at least as much of "
        "their data."
    ),
    "too small": translatable(
        "The table is too small to tell the techniques apart, and it is built to hide the group."
    ),
    "nothing passes": translatable(
        "No allowed technique was shown both to hide the group and to keep a model fair. This one is built to hide "
        "it; read the certificate before you send the bundle."
    ),
}


def why_chosen(choice: Choice, _: Language) -> str:
    technique = f"'{choice.candidate.label}'"
    return _("{technique} was chosen. {ground}", technique=technique, ground=_(GROUNDS[choice.reason]))
