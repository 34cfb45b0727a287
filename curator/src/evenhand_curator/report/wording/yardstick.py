"""How the vendor's model compares with the curator's rehearsal."""

from collections.abc import Iterator

from evenhand_curator.auditing.yardstick import Yardstick
from evenhand_curator.language import Language, translatable

_SENTENCES = {
    "better": translatable(
        "The vendor's model ranks people better than the curator's own rehearsal on the same bundle: AUC "
        "{vendor:.3f} against {own:.3f}."
    ),
    "worse": translatable(
        "The vendor's model ranks people less well than the curator's own rehearsal on the same bundle: AUC "
        "{vendor:.3f} against {own:.3f}."
    ),
    "alike": translatable(
        "The vendor's model ranks people about as well as the curator's own rehearsal on the same bundle: AUC "
        "{vendor:.3f} against {own:.3f}."
    ),
}


def against_the_rehearsal(yardstick: Yardstick | None, _: Language) -> Iterator[str]:
    if yardstick:
        yield _(_SENTENCES[yardstick.vendor], vendor=yardstick.vendor_auc, own=yardstick.rehearsal_auc)
