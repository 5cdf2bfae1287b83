// Turns a selection into the rows and params of the chart.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b5ea7", "#6b6b6b"];
const MOST_MARKERS = 400;
const MOST_UNEVEN = 30; // Past this ratio of the widest gap to the narrowest, values are spaced evenly.

function colorOf(lines, code) {
  const count = lines.labels.length;
  if (count <= PALETTE.length) return PALETTE[code];
  return lines.places ? vega.scheme("viridis")((0.9 * code) / count) : vega.scheme("tableau20")[code % 20];
}

// Where each code lies on the axis, and the narrowest gap between them.
function spacing(axis, codes) {
  const gaps = axis.places ? codes.slice(1).map((code, at) => axis.places[code] - axis.places[codes[at]]) : [];
  const [gap, widest] = gaps.length ? vega.extent(gaps) : [0, 0];
  const isToScale = gap > 0 && (widest <= MOST_UNEVEN * gap || codes.length > 40);
  const places = new Map(codes.map((code, at) => [code, isToScale ? axis.places[code] : at]));
  return { places, gap: isToScale ? gap : 1, isToScale };
}

// The scale holds still as sliders move, unless that would flatten what is shown.
function heights(selection, hasBars) {
  const extent = (answers) => {
    const values = answers.flatMap((one) => [one.exact, one.estimate, one.low, one.high, one.formula]);
    return vega.extent([...values.filter((value) => value !== null), ...(hasBars ? [0] : [])]) ?? [0, 1];
  };
  const [all, shown] = [extent(selection.answers), extent(selection.rows.map((row) => selection.answers[row]))];
  const [low, high] = vega.span(shown) * 1.7 >= vega.span(all) ? all : shown;
  return low < high ? [low, high] : [Math.min(low, 0), Math.max(high, 0) || 1];
}

function ticksOf(axis, codes, { places, isToScale }, width) {
  const longest = vega.extent(codes.map((code) => axis.labels[code].length))[1];
  const isCrowded = codes.length * (7 * longest + 6) > width;
  const ticks = [...places.values()];
  if (!isToScale || !isCrowded) {
    const tickAngle = isCrowded && !axis.places ? -60 : 0;
    return { ticks, tickLabels: codes.map((code) => axis.labels[code]), tickAngle };
  }
  const round = vega.scale("linear")().domain(vega.extent(ticks)).ticks(Math.max(3, width / 90));
  return { ticks: round, tickLabels: round.map((tick) => significant(tick, false, 8)), tickAngle: 0 };
}

// A distribution's tails are cut where nothing could be seen of them. Its slider still reads them.
function withoutTails({ axis, axisCodes, rows, answers }) {
  const floor = vega.extent(rows.map((row) => answers[row].chance))[1] / 10000;
  const [first, last] = vega.extent(rows.filter((row) => answers[row].chance >= floor).map((row) => codeOf(axis, row)));
  return axisCodes.filter((code) => first <= code && code <= last);
}

// The answers to draw. A line of a distribution drops to 0 at a value that only other lines have.
function marksOf({ axis, lines, lineCodes, rows, answers }, codes, hasZeros) {
  const found = new Map(lineCodes.map((line) => [line, new Map()]));
  for (const row of rows) found.get(codeOf(lines, row)).set(codeOf(axis, row), answers[row]);
  return [...found].flatMap(([line, byCode]) => {
    const [any] = byCode.values();
    const zero = { exact: any.exact === null ? null : 0, estimate: 0, low: 0, high: 0 };
    const drawn = hasZeros ? codes : codes.filter((code) => byCode.has(code));
    return drawn.map((code) => ({ line, code, answer: byCode.get(code) ?? zero }));
  });
}

function layOut(selection, width) {
  const { view, axis, lines, lineCodes, measure } = selection;
  const isListed = view.listed.includes(axis.name);
  const axisCodes = isListed && axis.places ? withoutTails(selection) : selection.axisCodes;
  const along = spacing(axis, axisCodes);
  const ticks = ticksOf(axis, axisCodes, along, width);
  const hasBins = isListed && selection.answers[0].binHigh !== null;
  if (hasBins) along.places.forEach((place, code) => along.places.set(code, place + along.gap / 2));
  const fitsBars = lineCodes.length === 1 || axisCodes.length * lineCodes.length * 8 < width;
  const hasBars = !axis.places || axisCodes.length === 1 || (isListed && !measure && fitsBars);
  const barWidth = ((axisCodes.length === 1 ? 0.5 : 0.84) * along.gap) / lineCodes.length;
  const shifts = new Map(lineCodes.map((code, at) => [code, (at - (lineCodes.length - 1) / 2) * barWidth]));
  const rows = marksOf(selection, axisCodes, isListed && !measure && !hasBars && !hasBins).map(({ line, code, answer }) => {
    const x = along.places.get(code) + (hasBars ? shifts.get(line) : 0);
    const bar = hasBars ? { left: x - barWidth / 2, right: x + barWidth / 2 } : {};
    return { ...answer, ...bar, x, line, color: colorOf(lines, line) };
  });
  const [first, last] = vega.extent([...along.places.values()]);
  const margin = hasBars ? 0.6 * along.gap : 0.03 * (last - first);
  const room = width / (axisCodes.length * (hasBars ? lineCodes.length : 1));
  const yDomain = heights(selection, hasBars);
  const isExtreme = (size) => size < 1e-5 || size >= 1e12;
  const params = {
    ...ticks,
    xDomain: [first - margin, last + margin],
    yDomain,
    yFormat: isExtreme(Math.max(...yDomain.map(Math.abs))) ? ".3~e" : view.isChance ? ".6~p" : ",.10~r",
    markSize: Math.max(2, Math.min(30, (room * room) / 8)),
    curve: (isListed && { _at_least: "step-before", _at_most: "step-after" }[measure]) || "linear",
    isJoined: !hasBars,
    isDense: rows.length > MOST_MARKERS || room < 6,
  };
  return { rows, params, places: along.places, hasBars };
}
