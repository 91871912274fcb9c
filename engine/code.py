from .format import Source


def recognise(source: Source) -> str | None:
    return None
