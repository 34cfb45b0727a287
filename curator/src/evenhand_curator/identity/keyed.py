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
        scrambled = np.empty((len(plain) + 1, 2), _WORD)  # the library asks for a block to spare
        cipher.update_into(plain.reshape(-1).view(np.uint8).data, scrambled.reshape(-1).view(np.uint8).data)
        return scrambled[:-1]

    def uniform(self, purpose: str, tokens: Array) -> Array:
        return (self.scramble(purpose, tokens)[:, 0] >> 11).view(np.int64) * 2.0**-53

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
        place = np.arange(len(tokens))
        # By kind and then by place, in one sort of plain numbers.
        both = np.sort(pd.factorize(tokens[:, 0])[0] << 32 | place)
        kind, rows = both >> 32, both & (2**32 - 1)
        occurrence = np.empty(len(tokens), _WORD)
        occurrence[rows] = place - np.maximum.accumulate(place * (np.diff(kind, prepend=-1) > 0))
        return self.scramble("occurrence", np.column_stack([tokens[:, 0], tokens[:, 1] + occurrence]))

    def _value_tokens(self, purpose: str, column: pd.Series, key_of: KeyOf) -> Array:
        if kind_of(column) != "category":
            values, words = floats(column), np.zeros((len(column), 2))
            np.add(values, 0.0, out=words[:, 0])  # adding zero turns -0.0 into 0.0
            words.view(np.uint64)[np.flatnonzero(np.isnan(values))] = 0, 1
            return self.scramble(purpose, words.view(np.uint64))
        return self.text_tokens(purpose, column.array.categories.append(pd.Index([""])), key_of)[column.array.codes]
