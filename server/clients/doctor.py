"""Doctor's checks of the routes that `refold init` installed."""

from ..checks import Check
from ..settings import Settings


def checks(settings: Settings) -> list[Check]:
    return []
