// What the reader has chosen of one question, and which answers that shows.
const NO_DIMENSION = { name: "", labels: [""], places: null, codes: [], start: 0 };

function codeOf(dimension, row) {
  return dimension.codes[row] ?? 0;
}

class Selection {
  // `measure` ends the names of the columns: "", "_at_least" or "_at_most".
  constructor(view, table, measure, earlier) {
    const named = (name) => view.dimensions.find((one) => one.name === name) ?? NO_DIMENSION;
    this.view = view;
    this.measure = measure;
    this.answers = view.rows.map((row) => answerOf(table[row], measure));
    this.axis = named(view.axis);
    this.lines = named(view.lines);
    this.at = new Map(view.dimensions.map((one) => [one, one.start]));
    this.recent = [...view.dimensions];
    for (const [other, code] of earlier?.at ?? []) {
      const [ours, label] = [named(other.name), other.labels[code]];
      if (ours.labels.includes(label)) this.at.set(ours, ours.labels.indexOf(label));
    }
    this.settle();
    const isNew = !earlier?.view.dimensions.some((one) => one.name === this.axis.name);
    if (isNew && view.listed.includes(this.axis.name)) this.readLikeliest();
  }

  get sliders() {
    return this.recent.filter((one) => one !== this.axis && one !== this.lines);
  }

  choose(axis, lines) {
    [this.axis, this.lines] = [axis, lines === axis ? NO_DIMENSION : lines];
    this.settle();
  }

  move(dimension, code) {
    this.at.set(dimension, code);
    if (dimension === this.axis) return;
    this.recent = [dimension, ...this.recent.filter((one) => one !== dimension)];
    this.settle();
  }

  // Not every combination was run, so a slider gives way to those that were moved after it.
  settle() {
    let rows = [...this.answers.keys()];
    for (const slider of this.sliders) {
      const code = this.snap(slider, rows);
      rows = rows.filter((row) => codeOf(slider, row) === code);
    }
    this.rows = rows;
    this.snap(this.axis, rows);
    [this.axisCodes, this.lineCodes] = [this.axis, this.lines].map((dimension) =>
      [...new Set(rows.map((row) => codeOf(dimension, row)))].sort((a, b) => a - b),
    );
  }

  snap(dimension, rows) {
    const wanted = this.at.get(dimension) ?? 0;
    const row = least(rows, (row) => Math.abs(codeOf(dimension, row) - wanted));
    this.at.set(dimension, codeOf(dimension, row));
    return codeOf(dimension, row);
  }

  readLikeliest() {
    this.at.set(this.axis, codeOf(this.axis, least(this.rows, (row) => -this.answers[row].chance)));
  }

  // A histogram's bin is named by both its edges.
  labelOf(dimension) {
    const label = dimension.labels[this.at.get(dimension)];
    const high = this.view.listed.includes(dimension.name) ? [...this.reading.values()][0].binHigh : null;
    return high === null ? label : `${label} to ${significant(high, false, 6)}`;
  }

  // The answers at the chosen place on the axis, by the code of their line.
  get reading() {
    const rows = this.rows.filter((row) => codeOf(this.axis, row) === this.at.get(this.axis));
    return new Map(rows.map((row) => [codeOf(this.lines, row), this.answers[row]]));
  }
}

function least(items, cost) {
  return items.reduce((best, item) => (cost(item) < cost(best) ? item : best));
}

function answerOf(row, measure) {
  const number = (name) => (row[name] && Number.isFinite(+row[name]) ? +row[name] : null);
  const exact = number(`exact${measure}`);
  const plain = (value) => (measure ? null : value);
  return {
    exact,
    estimate: number(`estimate${measure}`),
    low: plain(number("ci_low")),
    high: plain(number("ci_high")),
    error: plain(number("exact_error")),
    fraction: plain(row.exact_fraction),
    formula: exact === null ? plain(number("formula")) : null,
    disagrees: plain(row.agrees === "False"),
    binHigh: plain(number("bin_high")),
    chance: number("exact") ?? number("estimate") ?? 0,
    note: exact === null ? row.exact_note : "",
  };
}
