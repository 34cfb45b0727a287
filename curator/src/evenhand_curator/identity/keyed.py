"""Tokens and random draws that only the holder of the curator's secret can repeat."""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from evenhand_curator.identity.person_key import value_key
from evenhand_curator.reading.kinds import floats, kind_of
from evenhand_shared.records import Array

KeyOf = Callable[[str], str]

_WORD = np.dtype("<u8")
_TEXTS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Secret:
    """A token is a row of two 64-bit words. Stored sides depend on these functions never changing."""

    key: bytes = field(repr=False)

    def digest(self, purpose: str, content: bytes = b"") -> bytes:
        return hmac.digest(hmac.digest(self.key, purpose.encode(), "sha256"), content, "sha256")

    def scramble(self, purpose: str, tokens: Array) -> Array:
        """AES on each token alone: a keyed pseudo-random permutation that is fast on millions of rows."""
        cipher = Cipher(algorithms.AES(self.digest(purpose)), modes.ECB()).encryptor()
        plain = np.ascontiguousarray(tokens, dtype=_WORD)
        return np.frombuffer(cipher.update(plain.reshape(-1).view(np.uint8).data), _WORD).reshape(-1, 2)

    def uniform(self, purpose: str, tokens: Array) -> Array:
        return (self.scramble(purpose, tokens)[:, 0] >> 11) * 2.0**-53

    def text_tokens(self, purpose: str, texts: pd.Index | pd.Series, key_of: KeyOf) -> Array:
        key, digests = self.digest(purpose), bytearray()
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = map(key_of, np.asarray(texts.array[start : start + _TEXTS_AT_ONCE], object))
            digests += b"".join([hashlib.blake2s(text.encode(), key=key, digest_size=16).digest() for text in part])
        return np.frombuffer(digests, _WORD).reshape(-1, 2)

    def row_tokens(self, frame: pd.DataFrame, key_of: KeyOf = value_key) -> Array:
        """Equal rows get equal tokens, whatever the order of the columns."""
        total = np.zeros((len(frame), 2), _WORD)
        for name, column in frame.items():
            total += self._value_tokens(f"column {key_of(name)}", column, key_of)
        return self.scramble("row", total)

    def numbered(self, tokens: Array) -> Array:
        """Make equal tokens differ by their occurrence number."""
        occurrence = pd.Series(tokens[:, 0]).groupby(tokens[:, 0], sort=False).cumcount().to_numpy(_WORD)
        return self.scramble("occurrence", np.column_stack([tokens[:, 0], tokens[:, 1] + occurrence]))

    def _value_tokens(self, purpose: str, column: pd.Series, key_of: KeyOf) -> Array:
        if kind_of(column) != "category":
            values = floats(column) + 0.0  # adding zero turns -0.0 into 0.0
            missing = np.isnan(values)
            bits = np.where(missing, 0, values).view(np.uint64)
            return self.scramble(purpose, np.column_stack([bits, missing.astype(np.uint64)]))
        return self.text_tokens(purpose, column.array.categories.append(pd.Index([""])), key_of)[column.array.codes]
