// The explorer's controls. A user's text reaches the page only as the text of an element.
const MEASURES = { "": "", _at_least: ": at least", _at_most: ": at most" };
const part = (name) => document.getElementById(`explorer-${name}`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class Explorer {
  constructor() {
    this.entries = page.views.flatMap((view) =>
      (view.isCumulative ? Object.keys(MEASURES) : [""]).map((measure) => ({ view, measure })),
    );
    part("question").append(...this.entries.map(({ view, measure }) => new Option(view.name + MEASURES[measure])));
    // It opens on the first question that has more than one answer to show.
    part("question").selectedIndex = Math.max(0, this.entries.findIndex(({ view }) => view.varies));
    const spec = vegaLite.compile(page.chart).spec;
    this.chart = new vega.View(vega.parse(spec), { container: part("chart"), renderer: "canvas" });
    this.drawn = Promise.resolve();
    part("question").onchange = () => this.ask();
    part("axis").onchange = part("lines").onchange = (event) => this.arrange(event.target);
    part("chart").onpointermove = part("chart").onpointerdown = (event) => this.hover(event);
    part("chart").onpointerleave = () => (part("tip").hidden = true);
    addEventListener("resize", () => this.selection && this.draw());
  }

  async ask() {
    const { view, measure } = this.entries[part("question").selectedIndex];
    const table = await readTable(view.file);
    if (view !== this.entries[part("question").selectedIndex].view) return;
    this.selection = new Selection(view, table, measure, this.selection);
    const options = () => view.dimensions.map((one) => new Option(one.name));
    part("axis").replaceChildren(...options());
    part("lines").replaceChildren(...options(), new Option("(one line)"));
    part("axis").parentElement.hidden = part("lines").parentElement.hidden = view.dimensions.length < 2;
    part("title").textContent = view.asked + MEASURES[measure];
    part("download").href = view.file.split("/").map(encodeURIComponent).join("/");
    part("download").dataset.file = view.file;
    this.buildControls();
  }

  // Choosing for the axis what the lines show, or the reverse, swaps the two.
  arrange(changed) {
    const { selection } = this;
    const chosen = selection.view.dimensions[changed.selectedIndex] ?? NO_DIMENSION;
    if (changed === part("axis")) {
      selection.choose(chosen, chosen === selection.lines ? selection.axis : selection.lines);
    } else if (chosen === selection.axis) {
      const other = selection.lines === NO_DIMENSION ? selection.sliders[0] : selection.lines;
      selection.choose(other, chosen);
    } else {
      selection.choose(selection.axis, chosen);
    }
    this.buildControls();
  }

  buildControls() {
    const { selection } = this;
    const { dimensions } = selection.view;
    part("axis").selectedIndex = dimensions.indexOf(selection.axis);
    part("lines").selectedIndex = [...dimensions, NO_DIMENSION].indexOf(selection.lines);
    part("across").textContent = selection.axis.name;
    this.sliders = new Map(
      dimensions.filter((one) => one !== selection.lines).map((one) => [one, this.slider(one)]),
    );
    const labels = (isAxis) =>
      [...this.sliders].filter(([one]) => (one === selection.axis) === isAxis).map(([, { label }]) => label);
    part("sliders").replaceChildren(...labels(false));
    part("cursor").replaceChildren(...labels(true));
    this.draw();
  }

  // The axis has a slider too, which reads the chart without a pointer.
  slider(dimension) {
    const { selection } = this;
    const isAxis = dimension === selection.axis;
    const codes = () => (isAxis ? selection.axisCodes : [...dimension.labels.keys()]);
    const input = element("input", { type: "range", min: 0, ariaLabel: dimension.name });
    const value = element("b", {});
    input.oninput = () => {
      selection.move(dimension, codes()[input.valueAsNumber]);
      if (isAxis) this.read();
      else this.draw();
    };
    const show = () => {
      const code = selection.at.get(dimension);
      input.max = codes().length - 1;
      input.value = codes().indexOf(code);
      input.ariaValueText = value.textContent = selection.labelOf(dimension);
    };
    const name = element("span", {}, `${isAxis ? "Read at " : ""}${dimension.name} = `, value);
    return { label: element("label", {}, name, input), show };
  }

  draw() {
    this.layout = layOut(this.selection, part("chart").clientWidth - 50);
    this.isRearranged = true;
    const { answers, rows } = this.selection;
    const truth = rows.some((row) => answers[row].formula !== null) ? "exact or by the formula" : "exact";
    part("key").textContent = this.layout.hasBars
      ? `Bars are simulated, and rings are ${truth}.`
      : `Lines and rings are ${truth}, and dots or a band are simulated.`;
    this.read();
  }

  read() {
    const { view, lines, lineCodes, reading } = this.selection;
    this.sliders.forEach(({ show }) => show());
    const rows = lineCodes.map((code) => {
      const answer = reading.get(code);
      const swatch = element("i", {});
      swatch.style.background = colorOf(lines, code);
      const texts = answer ? [exactText, simulatedText].map((text) => text(answer, view.isChance)) : ["no row", ""];
      const name = element("th", { scope: "row" }, swatch, lines.labels[code] || view.name);
      const cells = texts.map((text) =>
        element("td", {}, ...text.split(/(?= \()/).map((words) => element("span", {}, words))),
      );
      return element("tr", { className: answer?.disagrees ? "disagrees" : "" }, name, ...cells);
    });
    part("values").replaceChildren(...rows);
    part("legend").textContent = lines.name;
    part("note").textContent = [...reading.values()].find((answer) => answer.note)?.note ?? "";
    this.drawn = this.drawn.then(() => this.render());
  }

  // Renders run one after another, and one that comes late has nothing left to change.
  render() {
    const { chart, layout, selection } = this;
    if (this.isRearranged) {
      this.isRearranged = false;
      chart.data("rows", layout.rows);
      for (const [name, value] of Object.entries(layout.params)) chart.signal(name, value);
    }
    const cursor = layout.places.get(selection.at.get(selection.axis)) ?? null;
    return chart.signal("cursor", cursor).runAsync();
  }

  hover(event) {
    const { chart, layout, selection } = this;
    if (!selection) return;
    const { view, axis, lines } = selection;
    const box = part("chart").getBoundingClientRect();
    const [across, down] = [event.clientX - box.left, event.clientY - box.top];
    const [[left, top], padding] = [chart.origin(), chart.padding()];
    const x = chart.scale("x").invert(across - left - padding.left);
    const y = chart.scale("y").invert(down - top - padding.top);
    const code = least([...layout.places.keys()], (code) => Math.abs(layout.places.get(code) - x));
    if (code !== selection.at.get(axis)) {
      selection.move(axis, code);
      this.read();
    }
    const [line, answer] = least([...selection.reading], ([, one]) => Math.abs((one.exact ?? one.estimate) - y));
    const where = [[axis, selection.labelOf(axis)], [lines, lines.labels[line]]];
    const tip = part("tip");
    tip.textContent = [
      where.filter(([one]) => one.name).map(([one, label]) => `${one.name} = ${label}`).join(", ") || view.name,
      `exact: ${exactText(answer, view.isChance)}`,
      `simulated: ${simulatedText(answer, view.isChance)}`,
    ].join("\n");
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(across + 14, box.width - tip.offsetWidth))}px`;
    tip.style.top = `${down > 90 ? down - 76 : down + 20}px`;
  }
}

if (page.views.length) {
  document.getElementById("explorer").hidden = false;
  new Explorer().ask();
}
