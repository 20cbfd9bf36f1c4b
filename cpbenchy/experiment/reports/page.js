"use strict";
// Names and logs are users' text: they reach the page through textContent, and Plotly through asText.

const byId = (id) => document.getElementById(id);
const { title, ranking, notes, runs } = JSON.parse(byId("data").textContent);
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const PAGE_SIZE = 50;
const SHORTEST_S = 0.001; // a logarithmic axis has no zero
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d", "#666666"];

const solvers = ranking.slice(0, -1).map((row) => row.solver);
const colourOf = (solver) => PALETTE[solvers.indexOf(solver) % PALETTE.length];
const tasks = [];
for (const run of runs) (tasks[run.task] ??= new Map()).set(run.solver, run);

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text ?? "", className });
}

// A column is a heading, a key and, for numbers, their decimals.
function fillTable(table, columns, rows, classOf) {
  table.replaceChildren();
  const align = (decimals) => (decimals === undefined ? "" : "number");
  table.createTHead().insertRow().append(...columns.map(([heading, , decimals]) => element("th", heading, align(decimals))));
  const body = table.createTBody();
  for (const row of rows) {
    const cell = ([, key, decimals]) => element("td", row[key]?.toFixed?.(decimals) ?? row[key], align(decimals));
    Object.assign(body.insertRow(), { className: classOf(row) }).append(...columns.map(cell));
  }
}

function plot(id, traces, xaxis, yaxis) {
  const layout = { xaxis, yaxis, margin: { l: 65, r: 10, t: 25, b: 45 }, showlegend: id !== "scatter", hovermode: "closest" };
  const toImageButtonOptions = { format: "svg", filename: id };
  Plotly.react(id, traces, layout, { responsive: true, displaylogo: false, showSendToCloud: false, toImageButtonOptions });
}

const timeAxis = (text) => ({ title: { text }, type: "log", dtick: "D2", minorloglabels: "complete" });

function showRanking() {
  byId("title").textContent = document.title = title;
  const columns = [["", "rank", 0], ["Solver", "solver"], ["Score", "score", 3], ["Solved", "solved", 0],
    ["Answered", "answered", 0], ["Time (s)", "time_s", 1], ["Wrong", "wrong", 0]];
  fillTable(byId("ranking"), columns, ranking, (row) => (row.rank ? "" : "unranked"));
  byId("notes").append(...notes.map((note) => element("li", note)));
}

function showCactus() {
  const curve = (name, solved, line) => {
    const x = solved.map((run) => Math.max(run.time, SHORTEST_S)).sort((a, b) => a - b);
    const mode = x.length > 30 ? "lines" : "lines+markers";
    return { name: asText(name), x, y: x.map((_, i) => i + 1), mode, line: { shape: "hv", ...line } };
  };
  const solvedBy = (solver) => runs.filter((run) => run.solved && run.solver === solver);
  const fastest = tasks.flatMap((task) => [...task.values()].filter((run) => run.solved).sort((a, b) => a.time - b.time).slice(0, 1));
  const traces = solvers.map((solver) => curve(solver, solvedBy(solver), { color: colourOf(solver) }));
  if (solvers.length > 1) traces.push(curve("virtual best", fastest, { color: "#999", dash: "dot" }));
  plot("cactus", traces, timeAxis("seconds"), { title: { text: "solved" }, rangemode: "tozero" });
}

function showScatter() {
  const [across, up] = ["across", "up"].map((id) => solvers[byId(id).selectedIndex]);
  const pairs = tasks.filter((task) => task.has(across) && task.has(up)).map((task) => [task.get(across), task.get(up)]);
  const unsolved = 2 * pairs.flat().reduce((most, run) => Math.max(most, run.limit ?? run.time), SHORTEST_S);
  const [x, y] = [0, 1].map((side) => pairs.map((pair) => (pair[side].solved ? Math.max(pair[side].time, SHORTEST_S) : unsolved)));
  const ends = [[...x, ...y].reduce((a, b) => Math.min(a, b), unsolved), unsolved];
  const marker = { color: pairs.map((_, i) => (x[i] === y[i] ? "#999" : colourOf(x[i] < y[i] ? across : up))), opacity: 0.65 };
  const traces = [
    { x: ends, y: ends, mode: "lines", line: { color: "#bbb", width: 1 }, hoverinfo: "skip" },
    { x, y, mode: "markers", marker, text: pairs.map(([run]) => asText(run.instance)), hoverinfo: "text+x+y" },
  ];
  const label = (solver) => timeAxis(`${asText(solver ?? "")}, seconds`);
  plot("scatter", traces, { ...label(across), title: { text: `${label(across).title.text} (unsolved at twice the limit)` } }, label(up));
}

function showProgress() {
  const found = [...(tasks[byId("task").value]?.values() ?? [])].filter((run) => run.points.length);
  const traces = found.map(({ solver, points, wall }) => {
    const steps = [...points, [wall, points.at(-1)[1]]];
    const marker = { size: steps.map((_, i) => (i < points.length ? 6 : 0)), opacity: 1 };
    const line = { shape: "hv", color: colourOf(solver) };
    return { name: asText(solver), x: steps.map(([t]) => t), y: steps.map(([, value]) => value), mode: "lines+markers", line, marker };
  });
  plot("progress", traces, { title: { text: "seconds" }, rangemode: "tozero" }, { title: { text: "objective" } });
}

const RUN_COLUMNS = [["Instance", "instance"], ["Solver", "solver"], ["Status", "status"], ["Objective", "objective", 0],
  ["Wall (s)", "wall", 2], ["CPU (s)", "cpu", 2], ["MiB", "memory", 0], ["Note", "note"]];
const view = { column: 0, direction: 1, page: 0 };

function sortRuns() {
  const [, key, decimals] = RUN_COLUMNS[view.column];
  const compare = decimals === undefined ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const gapsLast = (a, b) => (a === null) - (b === null);
  runs.sort((a, b) => gapsLast(a[key], b[key]) || view.direction * compare(a[key] ?? "", b[key] ?? ""));
}

function showRuns(page = 0) {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const chosen = runs.filter((run) => words.every((word) => `${run.instance} ${run.solver} ${run.status}`.toLowerCase().includes(word)));
  const start = (view.page = page) * PAGE_SIZE;
  const shown = chosen.slice(start, start + PAGE_SIZE);
  const table = byId("runs");
  fillTable(table, RUN_COLUMNS, shown, (run) => run.status);
  byId("position").textContent = `${Math.min(start + 1, chosen.length)} to ${start + shown.length} of ${chosen.length}`;
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE_SIZE >= chosen.length;
  table.rows[0].cells[view.column].ariaSort = view.direction > 0 ? "ascending" : "descending";
  [...table.rows[0].cells].forEach((cell, column) => {
    cell.onclick = () => {
      Object.assign(view, { column, direction: column === view.column ? -view.direction : 1 });
      sortRuns();
      showRuns();
    };
  });
  shown.forEach((run, place) => (table.rows[place + 1].onclick = () => showDetails(run)));
}

function showDetails(run) {
  byId("run").textContent = `${run.solver} on ${run.instance} (${run.id})`;
  for (const part of ["output", "log"]) byId(part).textContent = run[part] || "(empty)";
  byId("details").showModal();
}

function fillChoices() {
  for (const id of ["across", "up"]) byId(id).append(...solvers.map((solver) => new Option(solver)));
  byId("up").selectedIndex = Math.min(1, solvers.length - 1);
  const steps = (task) => [...task.values()].reduce((product, run) => product * (1 + run.points.length), 1);
  const optimised = tasks.filter((task) => steps(task) > 1);
  const anyRun = (task) => task.values().next().value;
  for (const run of optimised.map(anyRun)) byId("task").append(new Option(run.instance, run.task));
  if (optimised.length) byId("task").value = anyRun(optimised.reduce((a, b) => (steps(b) > steps(a) ? b : a))).task;
  else byId("task").closest("section").hidden = true;
}

fillChoices();
byId("across").onchange = byId("up").onchange = showScatter;
byId("task").onchange = showProgress;
byId("filter").oninput = () => showRuns();
byId("previous").onclick = () => showRuns(view.page - 1);
byId("next").onclick = () => showRuns(view.page + 1);
sortRuns();
for (const show of [showRanking, showRuns, showCactus, showScatter, showProgress]) show();
