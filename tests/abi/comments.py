"""Prints what the comments of the given C headers lack, by the rules at the head of lamina/base.h.

A header with functions states their ownership and thread safety at its head. Each function stands
under a comment, alone or in a small group, which gives its errors if it can fail.
"""

import re
import sys
from pathlib import Path

LARGEST_GROUP = 4
GROUP = re.compile(
    r"(?:^/\*(?! ----)(?P<comment>(?:(?!\*/).)*)\*/\n)?(?P<functions>(?:^LAM_API [^;]*;\n)+)",
    re.M | re.S,
)
FUNCTION = re.compile(r"LAM_API (?P<result>[^(]*) (?P<name>\w+)\(")
MAKE_ERRORS = {"lam_error_new", "lam_error_out_of_memory"}


def faults(text, known_names):
    groups = list(GROUP.finditer(text))
    head = text[: text.index("*/")]
    for subject in ("Ownership", "Threads"):
        if groups and f"\n * {subject}: " not in head:
            yield f"its head lacks '{subject}:'"
    for group in groups:
        comment = " ".join((group["comment"] or "").replace("\n *", " ").split())
        functions = FUNCTION.findall(group["functions"])
        errors = comment.partition("Errors: ")[2]
        for position, (result, name) in enumerate(functions):
            can_fail = result == "lam_error*" and name not in MAKE_ERRORS
            if not comment or position >= LARGEST_GROUP:
                yield f"{name} has no comment"
            elif can_fail and not re.search(r"LAM_ERROR_|the usual|those (of|that) ", errors):
                yield f"{name} can fail, but its comment gives no 'Errors:'"
            elif errors and not can_fail:
                yield f"{name} cannot fail, but stands under 'Errors:'"
        for name in re.findall(r"\b(?:lam|LAM)_\w+\b(?!\*)", comment):
            if name not in known_names:
                yield f"a comment names {name}, which no header declares"


def main():
    headers = {path: Path(path).read_text() for path in sys.argv[1:]}
    code = re.sub(r"/\*.*?\*/", "", "".join(headers.values()), flags=re.S)
    known_names = set(re.findall(r"\w+", code))
    for path, text in headers.items():
        for fault in faults(text, known_names):
            print(f"{path}: {fault}")


if __name__ == "__main__":
    main()
