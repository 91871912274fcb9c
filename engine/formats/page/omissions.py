"""What a page's view leaves out: the elements that none of its lines shows, and the markup and links of the others."""

from bisect import bisect_right

from refold.engine.document import Omission, Span, others
from .writing import Written


def of(lines: list[Written], text: str) -> list[Omission]:
    unshown = others(sorted(span for line in lines for span in line.spans), len(text))
    unshown = [(start, end) for start, end in unshown if text[start:end].strip("- \t\r\n")]
    ends = [end for _, end in unshown]

    def within(first: int, last: int) -> list[Span]:
        near = unshown[bisect_right(ends, first) : bisect_right(ends, last) + 1]
        return [(max(start, first), min(end, last)) for start, end in near if start < last]

    omissions, header = [Omission("", "characters", unshown)], ""
    for line in lines:
        if line.spans:
            gap = line.gap[0] if line.gap else ""
            omissions.append(Omission(gap, "characters", line.spans, but=f"{header} {line.text}"))
        elif line.gap:
            omissions.append(Omission(line.gap[0], "characters", within(*line.gap[1])))
        else:  # it may say once what the rows below it share
            header = line.text
    return omissions
