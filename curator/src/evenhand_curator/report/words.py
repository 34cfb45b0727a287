"""What reports call things."""

from evenhand_curator.language import translatable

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
RATE_MEANINGS = {
    "tpr": translatable("Of those who had the outcome, the share who were flagged."),
    "fnr": translatable("Of those who had the outcome, the share who were not flagged."),
    "fpr": translatable("Of those who did not have the outcome, the share who were flagged."),
    "tnr": translatable("Of those who did not have the outcome, the share who were not flagged."),
    "selection": translatable("The share of everyone who was flagged."),
    "precision": translatable("Of those who were flagged, the share who had the outcome."),
    "npv": translatable("Of those who were not flagged, the share who did not have the outcome."),
    "accuracy": translatable("The share of decisions that were right."),
    "auc": translatable("How often someone with the outcome scores above someone without. 0.5 is guessing."),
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
    "equal_opportunity": translatable("People with the outcome are missed equally often."),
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
