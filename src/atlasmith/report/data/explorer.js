// The interactive UMAP. A field has names, their colours, and one code a cell (-1: no value).

const GREY = "#e2e5e9";
const MAX_POINTS_WITHOUT_WEBGL = 8000;
const byId = (id) => document.getElementById(id);

function unpack(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Plotly reads tags in its text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// The group's cell nearest its median, so that a name never floats between two islands.
function middle(data, cells) {
  const median = (axis) => Float32Array.from(cells, (cell) => axis[cell]).sort()[cells.length >> 1];
  const [x, y] = [median(data.x), median(data.y)];
  const distance = (cell) => Math.hypot(data.x[cell] - x, data.y[cell] - y);
  const best = cells.reduce((a, b) => (distance(b) < distance(a) ? b : a));
  return { x: data.x[best], y: data.y[best] };
}

// Largest groups first; a name that would cover another is left out until the view is zoomed.
function placeNames(plot, names) {
  const [xs, ys] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
  const pixels = plot.clientHeight / (ys[1] - ys[0]);
  const placed = [];
  for (const name of names) {
    const clashes = (other) =>
      Math.abs((name.y - other.y) * pixels + name.yshift - other.yshift) < 17 &&
      Math.abs(name.x - other.x) * pixels < 3.3 * (name.text.length + other.text.length) + 6;
    const inside = xs[0] < name.x && name.x < xs[1] && ys[0] < name.y && name.y < ys[1];
    if (inside && !placed.some(clashes)) placed.push(name);
  }
  const look = { showarrow: false, bgcolor: "rgba(255,255,255,0.72)", font: { size: 11 } };
  const annotations = placed.map((name) => ({ ...name, ...look, text: plain(name.text) }));
  return Plotly.relayout(plot, { annotations });
}

function drawKey(field, groups, total, picked, redraw) {
  if (field.continuous) {
    const ticks = [0, 0.25, 0.5, 0.75, 1].map((at) => field.names[Math.round(at * (field.names.length - 1))]);
    const scale = element("div", { className: "scale" }, ...ticks.map((tick) => element("div", {}, tick)));
    scale.style.background = `linear-gradient(0deg, ${field.colours}) 0 0 / 18px 100% no-repeat`;
    return byId("key").replaceChildren(scale);
  }
  const entries = groups.flatMap((cells, code) => {
    if (!cells.length) return [];
    const onclick = ({ currentTarget }) => {
      picked.delete(code) || picked.add(code);
      currentTarget.ariaPressed = picked.has(code);
      redraw();
    };
    const dot = element("i", { style: `background: ${field.colours[code]}` });
    const count = element("small", {}, total ? cells.length.toLocaleString("en") : "");
    return element("button", { onclick }, dot, element("span", {}, field.names[code]), count);
  });
  byId("key").replaceChildren(...entries);
}

async function explore() {
  document.head.append(element("script", { text: await unpack("plotly") }));
  const data = JSON.parse(await unpack("cells"));
  const plot = byId("umap");

  // Remote desktops often lack WebGL, and SVG is slow with many points.
  const webgl = Boolean(document.createElement("canvas").getContext("webgl"));
  const stride = webgl ? 1 : Math.ceil(data.x.length / MAX_POINTS_WITHOUT_WEBGL);
  const drawn = [...data.x.keys()].filter((cell) => cell % stride === 0);
  const complete = drawn.length === data.total;
  byId("drawn").textContent = complete
    ? `This view holds all ${data.total.toLocaleString("en")} cells.`
    : `This view holds ${drawn.length.toLocaleString("en")} of the ${data.total.toLocaleString("en")} cells; rare types get more than their share.`;

  for (const [label, fields] of Map.groupBy(data.fields, (field) => field.group)) {
    const options = fields.map((field) => element("option", { value: field.key }, field.title));
    byId("colour").append(element("optgroup", { label }, ...options));
  }
  byId("colour").value = data.first;
  byId("show").parentElement.hidden = data.references === data.x.length;

  const described = data.fields.filter(({ key }) => [data.first, "dataset", "donor"].includes(key));
  const size = Math.min(7, Math.max(2.5, 230 / Math.sqrt(drawn.length)));
  const trace = (cells, marker, more) => ({
    type: webgl ? "scattergl" : "scatter",
    mode: "markers",
    x: cells.map((cell) => data.x[cell]),
    y: cells.map((cell) => data.y[cell]),
    marker: { size, ...marker },
    ...more,
  });
  const layout = {
    xaxis: { visible: false },
    yaxis: { visible: false, scaleanchor: "x" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    showlegend: false,
    hoverlabel: { bgcolor: "white", align: "left" },
    font: { family: getComputedStyle(plot).fontFamily, color: "#1d2733" },
  };
  const config = {
    responsive: true,
    displaylogo: false,
    typesetMath: false,
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  };
  let names = [];

  function colour() {
    const field = data.fields.find(({ key }) => key === byId("colour").value);
    // Some fields belong to the atlas alone, or to the mapped cells alone.
    const sides = new Set(drawn.filter((cell) => field.codes[cell] >= 0).map((cell) => cell >= data.references));
    const [only] = sides.size === 1 ? sides : [];
    const asked = field.key === "role" ? "both" : data.show;
    const show = only === undefined ? asked : only ? "query" : "reference";
    byId("show").disabled = only !== undefined || field.key === "role";
    byId("show").value = show;
    const isShown = (cell) => show === "both" || (show === "query") === cell >= data.references;
    const groups = field.names.map(() => []);
    for (const cell of drawn) if (isShown(cell)) groups[field.codes[cell]]?.push(cell);
    const picked = new Set();
    const hovered = [...new Set([field, ...described])];
    const hover = (cell) =>
      hovered
        .filter(({ codes }) => codes[cell] >= 0)
        .map((one) => plain(`${one.title}: ${one.continuous ? "≈ " : ""}${one.names[one.codes[cell]]}`))
        .join("<br>");

    async function draw() {
      const isPicked = (code) => code >= 0 && (!picked.size || picked.has(code));
      const isLit = (cell) => isShown(cell) && isPicked(field.codes[cell]);
      const lit = drawn.filter(isLit);
      if (field.key === "mislabelled") lit.sort((a, b) => field.codes[a] - field.codes[b]);
      const behind = drawn.filter((cell) => !isLit(cell) && (isShown(cell) || cell < data.references));
      const color = lit.map((cell) => field.colours[field.codes[cell]]);
      const traces = [
        trace(behind, { color: GREY }, { hoverinfo: "skip" }),
        trace(lit, { color }, { hoverinfo: "text", text: lit.map(hover) }),
      ];
      const named = byId("names").checked && ["Cell types", "Clusters"].includes(field.group);
      names = [...groups.entries()]
        .filter(([code, cells]) => named && cells.length && isPicked(code))
        .sort((a, b) => b[1].length - a[1].length)
        .map(([code, cells]) => ({
          text: field.names[code],
          yshift: cells.length < drawn.length / 30 ? 15 : 0, // a small group would be hidden
          ...middle(data, cells),
        }));
      await Plotly.react(plot, traces, plot.layout ?? layout, config);
      await placeNames(plot, names);
      plot.dataset.field = field.key;
    }
    drawKey(field, groups, complete, picked, draw);
    byId("names").onchange = draw;
    return draw();
  }

  byId("colour").onchange = colour;
  byId("show").onchange = () => {
    data.show = byId("show").value;
    colour();
  };
  await colour();
  plot.on("plotly_relayout", (change) => change.annotations || placeNames(plot, names));
}

explore();
