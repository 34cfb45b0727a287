"""What reports call things."""

from evenhand_curator.choices import LanguageCode
from evenhand_curator.language import Language, translatable
from evenhand_shared.records import Record

VERDICT_NAMES = {
    "pass": translatable("Pass"),
    "fail": translatable("Fail"),
    "inconclusive": translatable("Inconclusive"),
}
VERDICT_SIGNS = {"pass": "✓", "fail": "✕", "inconclusive": "?"}

SHORT_RATE_NAMES = {
    "tpr": translatable("Found (TPR)"),
    "fnr": translatable("Missed (FNR)"),
    "fpr": translatable("False alarms (FPR)"),
    "tnr": translatable("Cleared (TNR)"),
    "selection": translatable("Share flagged"),
    "precision": translatable("Precision"),
    "npv": translatable("NPV"),
    "accuracy": translatable("Accuracy"),
    "auc": translatable("AUC"),
}
GAP_NAMES = {
    "tpr": translatable("the share found"),
    "fnr": translatable("misses"),
    "fpr": translatable("false alarms"),
    "tnr": translatable("the share cleared"),
    "selection": translatable("the share flagged"),
}
RATE_MEANINGS = {
    "tpr": translatable("Of those who {happened}, the share who were flagged."),
    "fnr": translatable("Of those who {happened}, the share who were not flagged."),
    "fpr": translatable("Leaving aside those who {happened}, the share who were flagged."),
    "tnr": translatable("Leaving aside those who {happened}, the share who were not flagged."),
    "selection": translatable("The share of everyone who was flagged."),
    "precision": translatable("Of those who were flagged, the share who {happened}."),
    "npv": translatable("Of those who were not flagged, the share who were rightly cleared."),
    "accuracy": translatable("The share of decisions that were right."),
    "auc": translatable("How often one of those who {happened} scores above one of the others. 0.5 is guessing."),
}
CELL_NAMES = {
    "tp": translatable("Found"),
    "fn": translatable("Missed"),
    "fp": translatable("False alarms"),
    "tn": translatable("Rightly cleared"),
}
CRITERION_NAMES = {
    "statistical_parity": translatable("Statistical parity"),
    "equal_opportunity": translatable("Equal opportunity"),
    "equalised_odds": translatable("Equalised odds"),
    "predictive_parity": translatable("Predictive parity"),
    "accuracy_parity": translatable("Accuracy parity"),
}
CRITERION_MEANINGS = {
    "statistical_parity": translatable("The same share is flagged in every group."),
    "equal_opportunity": translatable("Those who {happened} are missed equally often."),
    "equalised_odds": translatable("Both misses and false alarms are equally common."),
    "predictive_parity": translatable("A flag is right equally often."),
    "accuracy_parity": translatable("Decisions are right equally often."),
}
ADVERSARY_NAMES = {
    "trees": translatable("Boosted trees"),
    "linear": translatable("Linear model"),
    "look-up": translatable("Look-up of exact values"),
}
KIND_NAMES = {
    "number": translatable("number"),
    "integer": translatable("whole number"),
    "boolean": translatable("yes/no"),
    "category": translatable("category"),
}


def people(count: int, _: Language) -> str:
    return _.ngettext("{count:,} person", "{count:,} people", count)


def speaking_of(report: Record, code: LanguageCode) -> Language:
    """The language, with the curator's own words for the outcome: their phrase, or else the column and its value."""
    about, named, _ = getattr(report, "about", None), getattr(report, "datasheet", report), Language(code)
    phrase = about.outcome.strip() if about else ""
    outcome, positive = (getattr(named, key, None) for key in ("outcome", "positive"))
    if not phrase and outcome and positive:
        phrase = _("were recorded as “{outcome} = {positive}”", outcome=outcome, positive=positive)
    return Language(code, phrase)
