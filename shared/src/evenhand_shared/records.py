"""Frozen, validated records that are stored as JSON, so that loading one never runs code."""

import base64
import io
import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import numpy.typing as npt
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, ValidationError, field_validator

from evenhand_shared.errors import BadInput

Array = npt.NDArray[Any]


def _array_from_text(value: Array | str) -> Array:
    return np.lib.format.read_array(io.BytesIO(base64.b64decode(value))) if isinstance(value, str) else value


def _array_as_text(array: Array) -> str:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return base64.b64encode(file.getvalue()).decode()


StoredArray = Annotated[Array, PlainValidator(_array_from_text), PlainSerializer(_array_as_text)]
"""An array inside a record: NumPy's .npy format, without pickle, in base64."""


class Record(BaseModel):
    """A field's alias is its key in stored files."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @classmethod
    def checked(cls, content: Mapping[str, Any], source: str) -> Self:
        """Validate `content`, blaming `source` for what is wrong with it."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problems = "; ".join(_describe(problem) for problem in error.errors()[:3])
            raise BadInput(f"{source}: {problems}.") from None


class VersionedRecord(Record):
    """A record that is a file format of its own, alone or inside another. A newer version is refused by name.

    An older one is brought up to date as it loads, by defaults or by a `model_validator(mode="before")`, which sees
    the stored "format". From then on the record has today's shape, so `format` is `FORMAT`, and is written so.
    """

    FORMAT: ClassVar[int] = 1
    format: int = Field(1, validate_default=True)

    @field_validator("format")
    @classmethod
    def _as_current(cls, version: int) -> int:
        if version > cls.FORMAT:
            raise ValueError(f"it {cls._too_new(version)}")
        return cls.FORMAT

    @classmethod
    def _too_new(cls, version: int) -> str:
        return f"has format version {version}, but this Evenhand reads up to version {cls.FORMAT}. Upgrade Evenhand"

    @classmethod
    def checked(cls, content: Mapping[str, Any], source: str) -> Self:
        version = content.get("format", 1)
        if isinstance(version, int) and version > cls.FORMAT:
            raise BadInput(f"{source} {cls._too_new(version)}.")
        return super().checked(content, source)

    @classmethod
    def from_json(cls, text: bytes | str, source: str) -> Self:
        try:
            content = dict(json.loads(text))
        except ValueError, TypeError:
            raise BadInput(f"{source} is damaged: it is not a JSON object. Restore it from a copy.") from None
        return cls.checked(content, source)

    def to_json(self) -> bytes:
        return self.model_dump_json().encode()


def json_bytes(document: Mapping[str, Any]) -> bytes:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        return f"'{key}' is not a known key; check its spelling or remove it"
    message = problem["msg"].removeprefix("Value error, ")
    return f"'{key}': {message}" if key else message
