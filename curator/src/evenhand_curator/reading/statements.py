"""Whether a query only reads. This stops a slip, also where the database has no read-only transaction."""

import re

from evenhand_shared.errors import BadInput

_COMMENT_OR_QUOTED = re.compile(r"""--[^\r\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]'"]*\]""", re.DOTALL)
_BEGINNING = re.compile(r"[\s(]*(select|with)\b", re.IGNORECASE)
# SQL Server needs no semicolon between statements, so the words that could make a change last are refused too.
_MORE_THAN_READING = re.compile(r";|\b(commit|rollback|into|exec|execute)\b", re.IGNORECASE)


def single_select(query: str) -> str:
    """The query without a closing semicolon, or an error if it is anything but one SELECT."""
    bare = _COMMENT_OR_QUOTED.sub(lambda found: (" " if found[0][0] in "-/" else "_") * len(found[0]), query)
    bare = bare.rstrip("; \t\r\n")
    if not _BEGINNING.match(bare) or _MORE_THAN_READING.search(bare):
        raise BadInput(
            'The query must be one SELECT that only reads, as in --sql "SELECT * FROM citizens". It was not run.'
        )
    return query[: len(bare)]
