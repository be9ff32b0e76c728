"""Commands that the user can paste: for PowerShell on Windows, and for a POSIX shell elsewhere."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_WORD = re.compile(r"--?[a-z][a-z-]*|[a-z_][\w./\\:-]*|(0|[1-9]\d*)(\.\d*[1-9])?", re.IGNORECASE)
_SINGLE_QUOTES = re.compile("['\u2018-\u201b]")  # PowerShell also takes the typographic ones


def quote_command(words: Iterable[str], platform: str = sys.platform) -> str:
    """One line in which each word reaches the program as it is. The first word is the program's bare name."""
    return " ".join(map(_for_powershell if platform == "win32" else shlex.quote, words))


def _for_powershell(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    # PowerShell 5.1 wraps a word with spaces in double quotes but escapes nothing, and drops an empty one.
    word = re.sub(r'(\\*)"', r'\1\1\\"', word) or '""'
    if re.search(r"\s", word):
        word = re.sub(r"\\+$", r"\g<0>\g<0>", word)
    return "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"
