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

  atOffset(offset) {
    return Math.max(bisect(this.length, (row) => this.starts[row] <= offset) - 1, 0);
  }

  // Where a row starts and ends, without its line ending.
  span(row) {
    const start = this.starts[row];
    return [start, start + this.text.slice(start, this.starts[row + 1]).replace(/\r?\n$/, "").length];
  }

  // A part of a row, as spans of which the odd ones are matches. A match may cross parts.
  pieces(start, end, search) {
    const cuts = [start];
    if (search) {
      const from = Math.max(start - search.source.length, 0);
      search.lastIndex = 0;
      for (const match of this.text.slice(from, end + search.source.length).matchAll(search)) {
        const [first, last] = [Math.max(from + match.index, start), Math.min(from + match.index + match[0].length, end)];
        if (first < last) cuts.push(first, last);
      }
    }
    return cuts.map((cut, index) => [cut, cuts[index + 1] ?? end]);
  }

  // Where matches start: `all` of them, and those that reach into a zone.
  find(search, zones) {
    const [all, inside] = [[], []];
    search.lastIndex = 0;
    for (let zone = 0, match; (match = search.exec(this.text)); ) {
      while (zones[zone]?.[1] <= match.index) zone++;
      all.push(match.index);
      if (zones[zone]?.[0] < search.lastIndex) inside.push(match.index);
    }
    return { all, inside };
  }
}

// Cuts a span at the edges of zones, which are spans in order. Gives each part, with its zone if it is in one.
export function* parts(start, end, zones) {
  for (let index = bisect(zones.length, (i) => zones[i][1] <= start); zones[index]?.[0] < end; index++) {
    const zone = zones[index];
    if (zone[0] > start) yield [start, zone[0]];
    yield [Math.max(zone[0], start), (start = Math.min(zone[1], end)), zone];
  }
  if (start < end) yield [start, end];
}

export function literal(query) {
  return query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : null;
}
