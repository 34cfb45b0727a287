"""How the vendor's model compares with the curator's rehearsal."""

from collections.abc import Iterator

from evenhand_curator.auditing.yardstick import Yardstick
from evenhand_curator.language import Language, translatable

_SENTENCES = {
    "better": translatable(
        "The vendor's model ranks people better than the curator's own rehearsal on the same bundle."
    ),
    "worse": translatable(
        "The vendor's model ranks people less well than the curator's own rehearsal on the same bundle."
    ),
    "alike": translatable(
        "The vendor's model ranks people about as well as the curator's own rehearsal on the same bundle."
    ),
}


def against_the_rehearsal(yardstick: Yardstick | None, _: Language) -> Iterator[str]:
    if yardstick:
        sentence = _(_SENTENCES[yardstick.vendor])
        if yardstick.vendor_auc is not None:
            aucs = _(
                "The AUC is {vendor:.3f} against {own:.3f}.", vendor=yardstick.vendor_auc, own=yardstick.rehearsal_auc
            )
            sentence = f"{sentence} {aucs}"
        yield sentence
