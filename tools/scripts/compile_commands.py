"""Print a compilation database. Arguments: SOURCES -- FLAGS [-- SOURCES -- FLAGS ...]"""

import itertools
import json
import os
import sys


def main() -> None:
    runs = itertools.groupby(sys.argv[1:], lambda word: word == "--")
    groups = [list(words) for is_separator, words in runs if not is_separator]
    entries = [
        {"directory": os.getcwd(), "file": source, "arguments": ["cc", *flags, "-c", source]}
        for sources, flags in zip(groups[::2], groups[1::2])
        for source in sources
    ]
    print(json.dumps(entries, indent=1))


if __name__ == "__main__":
    main()
