"""Where the native parts are: inside an installed package, or in a checkout's build folder."""

import os
import sys
from pathlib import Path

from npuemu.errors import Error

_PACKAGE = Path(__file__).resolve().parent


def _find(name: str) -> Path:
    bundled = _PACKAGE / "native"
    default = bundled if bundled.is_dir() else _PACKAGE.parents[1] / "build"
    path = Path(os.environ.get("NPUEMU_BUILD_DIR") or default).resolve() / name
    if not path.is_file():
        raise Error(f"{path} is missing; run scripts/build, or set NPUEMU_BUILD_DIR to your build folder")
    return path


def executable() -> Path:
    """The native command line."""
    return _find("npuemu")


def page_part(name: str) -> str:
    """A style or script that the report and the sweep's page share."""
    return _find(f"page/{name}").read_text(encoding="utf-8")


def shared_library() -> Path:
    return _find("lib/libnpuemu.0.dylib" if sys.platform == "darwin" else "lib/libnpuemu.so.0")
