"""Where a table is: a file's path, or a database's URL with a query."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote_plus

from evenhand_shared.errors import BadInput

PASSWORD_VARIABLE = "EVENHAND_DB_PASSWORD"

_URL = re.compile(r"[\w+:]{2,}://")  # one letter would be a Windows drive
_SQLITE_FILE = re.compile(r"(sqlite[\w+]*:///)(.+)")
_IN_FRONT = re.compile(r"://[^/]*:[^@]*@")
_AS_OPTION = re.compile(r"[?&;=\s]\w*(password|passwd|pwd|secret|token)\s*=", re.IGNORECASE)


def is_url(place: Path | str | None) -> bool:
    return isinstance(place, str) and bool(_URL.match(place))


def require_no_password(url: str) -> None:
    """A URL is stored and shown, so one that passes here must be safe to repeat."""
    if _IN_FRONT.search(url) or _AS_OPTION.search(unquote_plus(url)):
        raise BadInput(
            "The database's URL holds a password, which would be stored and shown. Leave it out, as in "
            f"postgresql://analyst@server/care, and put it in the environment variable {PASSWORD_VARIABLE}."
        )


def with_path(place: Path | str, change: Callable[[Path], Path | str]) -> str:
    """The place with its file's path changed, also where that stands in a SQLite URL."""
    if not is_url(place):
        return str(change(Path(place)))
    require_no_password(str(place))
    found = _SQLITE_FILE.fullmatch(str(place))
    return found[1] + Path(change(Path(found[2]))).as_posix() if found else str(place)


def queries_for(places: Sequence[Path | str | None], sql: str | Sequence[str] | None) -> list[str | None]:
    """The query of each place, None for a file. The queries go to the URLs in order."""
    queries = [sql] if isinstance(sql, str) else list(sql or ())
    if (urls := sum(map(is_url, places))) > len(queries):
        raise BadInput(
            'Each database URL needs a query of its own, as in --sql "SELECT * FROM citizens". For the register, '
            "that is `sql` in curator.toml."
        )
    if urls < len(queries):
        raise BadInput(
            "A query is given with no database to run it on. Name one by its URL, such as "
            "postgresql://analyst@server/care or sqlite:///care.db. For a file, leave out --sql, and `sql` in "
            "curator.toml."
        )
    return [queries.pop(0) if is_url(place) else None for place in places]
