"""Where the boards, templates, schemas, layer and C sources are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries them inside the package. An editable install uses the checkout's.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

MANIFEST = ".ringmaster-output"
"""Marks a folder that Ringmaster has written."""
