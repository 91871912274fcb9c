from ..format import Document, Source


def read(source: Source) -> Document | None:
    return None


def select(text: str, pointer: str) -> str | None:
    """The part that `pointer` names. None if the text is not of this format; BadSlice if no such part."""
    return None
