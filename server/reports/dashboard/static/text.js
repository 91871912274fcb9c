// A text of any size, indexed by row. A row is a line, or a part of a very long one.

const LONGEST_ROW = 320;

// How many of the first `length` items satisfy `holds`, which is true up to some point and then false.
export function bisect(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Rows {
  constructor(text) {
    [this.text, this.starts, this.lines] = [text, [], []];
    for (let start = 0, line = 1; start < text.length; line++) {
      const end = text.indexOf("\n", start) + 1 || text.length;
      while (start < end) {
        this.starts.push(start);
        this.lines.push(line);
        start = end - start > LONGEST_ROW + 2 ? start + LONGEST_ROW : end;
        if (start < end && text.codePointAt(start - 1) > 0xffff) start++; // not inside a surrogate pair
      }
    }
    this.length = this.starts.length;
    this.lineCount = this.lines.at(-1) ?? 0;
    this.starts.push(text.length);
  }

  atLine(line) {
    return Math.min(bisect(this.length, (row) => this.lines[row] < line), this.length - 1);
  }

  // The row without its line ending, cut so that the odd pieces are matches. A match may cross rows.
  pieces(row, search) {
    const start = this.starts[row];
    const end = start + this.text.slice(start, this.starts[row + 1]).replace(/\r?\n$/, "").length;
    const cuts = [start];
    if (search) {
      const from = Math.max(start - search.source.length, 0);
      search.lastIndex = 0;
      for (const match of this.text.slice(from, end + search.source.length).matchAll(search)) {
        const [first, last] = [Math.max(from + match.index, start), Math.min(from + match.index + match[0].length, end)];
        if (first < last) cuts.push(first, last);
      }
    }
    return cuts.map((cut, index) => this.text.slice(cut, cuts[index + 1] ?? end));
  }

  // The rows in which a match starts.
  find(search) {
    const found = [];
    search.lastIndex = 0;
    for (let row = 0, match; (match = search.exec(this.text)); search.lastIndex = this.starts[row + 1]) {
      while (this.starts[row + 1] <= match.index) row++;
      found.push(row);
    }
    return found;
  }
}

export function literal(query) {
  return query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
}
