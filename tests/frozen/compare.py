"""Compares a listing on standard input with the one that is recorded in a file.

Each line is a name and the facts about it, parted by tabs. A recorded name or fact that the listing
lacks is a broken promise. Recording only ever adds.
"""

import argparse
import sys
from pathlib import Path


def read(text):
    entries = {}
    for line in text.splitlines():
        name, *facts = line.split("\t")
        known = entries.setdefault(name, [])
        known.extend(fact for fact in dict.fromkeys(facts) if fact not in known)
    return entries


def lacking(entries, others):
    for name, facts in entries.items():
        if name not in others:
            yield name
        else:
            yield from (f"{name}: {fact}" for fact in facts if fact not in others[name])


def report(path, heading, items):
    print(f"{path}: {heading}", *items, sep="\n  ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--record", action="store_true", help="write the additions to the file")
    parser.add_argument("--complete", action="store_true", help="an unrecorded addition fails")
    options = parser.parse_args()
    recorded, current = read(options.file.read_text()), read(sys.stdin.read())

    lost, added = list(lacking(recorded, current)), list(lacking(current, recorded))
    if lost:
        report(options.file, "removed or changed, which docs/compatibility.md rules out:", lost)
        if added:
            report(options.file, "new:", added)
        return 1
    if added and options.record:
        lines = ("\t".join([name, *current[name]]) + "\n" for name in sorted(current))
        options.file.write_text("".join(lines))
        print(f"{options.file}: recorded {len(added)} additions")
    elif added:
        report(options.file, "new; `tools/test freeze` records these for good:", added)
        return int(options.complete)
    return 0


if __name__ == "__main__":
    sys.exit(main())
