from ..format import Document, Source


def read(source: Source) -> Document | None:
    return None
