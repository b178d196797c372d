// Searches, sorts and pages the table of records. The view is kept in the address, so it can be linked to.
"use strict";

const PAGE = 50;
const byId = (id) => document.getElementById(id);
const table = byId("records");
const total = Number(table.dataset.weight);
const rowTemplate = byId("row").content.firstElementChild;

// The data is gzipped lines of tab-separated fields, heaviest record first.
async function loadRecords() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const reader = new Response(bytes).body
    .pipeThrough(new DecompressionStream("gzip"))
    .pipeThrough(new TextDecoderStream())
    .getReader();
  const records = [];
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      const [weight, status, cause, owner, readable, name, counterpart] = line.split("\t");
      records.push({ weight, status, cause, owner, readable, name, counterpart });
    }
  }
  return records;
}

function percent(weight) {
  const share = total ? (100 * weight) / total : 0;
  if (share > 0 && share < 0.05) return "<0.1%";
  return share >= 99.95 && share < 100 ? ">99.9%" : `${share.toFixed(1)}%`;
}

const count = (number) => number.toLocaleString("en-US");

function rowOf(record) {
  const row = rowTemplate.cloneNode(true);
  const shown = { ...record, share: percent(Number(record.weight)), weight: count(BigInt(record.weight)) };
  shown.counterpart ||= "none";
  for (const cell of row.querySelectorAll("[data-field]")) cell.textContent = shown[cell.dataset.field];
  row.className = record.status;
  return row;
}

function select(records, view) {
  const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const words = view.search.split(/\s+/).filter(Boolean).map((word) => new RegExp(escaped(word), "i"));
  const holds = (record, word) =>
    word.test(record.readable) || word.test(record.name) || word.test(record.counterpart) || word.test(record.cause);
  const selected = records.filter(
    (record) =>
      (!view.status || record.status === view.status) &&
      (!view.owner || record.owner === view.owner) &&
      words.every((word) => holds(record, word)),
  );
  const direction = view.order === "ascending" ? 1 : -1;
  if (view.sort === "weight") return direction > 0 ? selected.reverse() : selected;
  return selected.sort((a, b) => direction * ((a[view.sort] > b[view.sort]) - (a[view.sort] < b[view.sort])));
}

function start(records) {
  const defaults = { search: "", status: "", owner: "", sort: "weight", order: "descending" };
  const view = { ...defaults, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  const body = table.tBodies[0];
  let selected = [];

  function showMore() {
    body.append(...selected.slice(body.rows.length, body.rows.length + PAGE).map(rowOf));
    byId("more").hidden = body.rows.length === selected.length;
  }

  function show() {
    selected = select(records, view);
    body.replaceChildren();
    showMore();
    const weight = selected.reduce((sum, record) => sum + Number(record.weight), 0);
    const share = selected.length === records.length && total ? percent(total) : percent(weight);
    byId("count").textContent = `${count(selected.length)} of ${count(records.length)} records, ${share} of the weight`;
    byId("owner").hidden = !view.owner;
    byId("owner").textContent = `${view.owner} \u00d7`;
    for (const header of table.querySelectorAll("[data-sort]")) {
      header.ariaSort = header.dataset.sort === view.sort ? view.order : null;
    }
  }

  function change(changes) {
    Object.assign(view, changes);
    show();
    const unusual = Object.entries(view).filter(([key, value]) => key in defaults && value !== defaults[key]);
    history.replaceState(null, "", `#${new URLSearchParams(unusual)}`);
  }

  for (const field of ["search", "status"]) {
    byId(field).value = view[field];
    byId(field).addEventListener("input", () => change({ [field]: byId(field).value }));
  }
  for (const header of table.querySelectorAll("[data-sort]")) {
    header.addEventListener("click", () => {
      const sort = header.dataset.sort;
      const descending = sort === view.sort ? view.order === "ascending" : sort === "weight";
      change({ sort, order: descending ? "descending" : "ascending" });
    });
  }
  for (const tile of document.querySelectorAll("[data-owner]")) {
    tile.addEventListener("click", () => {
      change({ owner: tile.dataset.owner });
      byId("search").focus();
      byId("all-records").scrollIntoView();
    });
  }
  byId("owner").addEventListener("click", () => {
    change({ owner: "" });
    byId("search").focus();
  });
  byId("more").addEventListener("click", showMore);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
  byId("filters").hidden = false;
  show();
  document.dispatchEvent(new Event("records-ready"));
}

loadRecords().then(start, (error) => {
  byId("count").textContent = `Only the heaviest records are shown, as this browser cannot unpack the rest: ${error}`;
});
