"""Writes the manual's generated parts, runs its commands, and helps MkDocs. See docs/development.md."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
