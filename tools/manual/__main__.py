"""Rewrites the generated parts of the manual, and the man page."""

import argparse
import sys

from tools.manual import DOCS, reference

MARK = "<!-- The rest is written by python -m tools.manual -->\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if one is out of date")
    arguments = parser.parse_args()

    endings = {
        "options.md": reference.options(),
        "keys.md": reference.keys(),
        "commands.md": reference.table("commands"),
        "findings.md": reference.table("findings"),
    }
    texts = {name: f"{(DOCS / name).read_text().split(MARK)[0]}{MARK}\n{ending}" for name, ending in endings.items()}
    texts["npuemu.1"] = reference.man_page()
    # Releases of Python wrap a help text in different places.
    stale = [name for name, text in texts.items() if text.split() != (DOCS / name).read_text().split()]
    if arguments.check and stale:
        print(f"Out of date in docs/: {', '.join(stale)}. Run python -m tools.manual.", file=sys.stderr)
        return 1
    for name in stale:
        (DOCS / name).write_text(texts[name])
    return 0


if __name__ == "__main__":
    sys.exit(main())
