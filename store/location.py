"""Where the store lives."""

import os
from pathlib import Path


def default_home() -> Path:
    if home := os.environ.get("REFOLD_HOME"):
        return Path(home).expanduser()
    import platformdirs

    return platformdirs.user_data_path("refold", appauthor=False)
