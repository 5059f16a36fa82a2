"""Print the C table of bench/output/glossary.h, so that kernel and host use the same words."""

import json

from idlebench.views import glossary
from idlebench.views.glossary import Term


def groups() -> dict[str, dict[str, Term]]:
    return {
        "flag": glossary.FLAGS, "metric": glossary.METRICS, "column": glossary.COLUMNS,
        **{group: {name: Term(heading) for name, heading in headings.items()}
           for group, headings in [("factor", glossary.FACTORS), ("method", glossary.METHODS),
                                   ("effect", glossary.EFFECTS)]},
        **{factor: {level: Term(f"{glossary.FACTORS.get(factor, factor)} {level}", meaning)
                    for level, meaning in levels.items()}
           for factor, levels in glossary.LEVELS.items()},
    }


def main() -> None:
    print('#include "bench/output/glossary.h"')
    print("const struct term glossary[MAX_TERMS] = {")
    for group, terms in groups().items():
        for name, term in terms.items():
            print(f"{{{', '.join(map(json.dumps, (group, name, *term)))}}},")
    print("};")


if __name__ == "__main__":
    main()
