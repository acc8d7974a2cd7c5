// The rubric editor: checks as you type, leads from a problem to its place, guards unsaved work.
const PAUSE_MS = 300;

const editor = () => document.getElementById("editor");
const field = (name) => editor().querySelector(`[name="${CSS.escape(name)}"]`);

let isUnsaved = false;
let pause;
// The trial is kept across redraws of the form, with whatever was pasted into it.
const TRIAL_PARTS = [".trial", "#trial"];
const trial = TRIAL_PARTS.map((part) => document.querySelector(part));

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#draft")) return;
  isUnsaved = true;
  document.getElementById("saved")?.remove();
  clearTimeout(pause);
  pause = setTimeout(() => {
    const detail = { url: "/editor/check", outlet: document.getElementById("check") };
    editor().dispatchEvent(new CustomEvent("assay:check", { bubbles: true, detail }));
  }, PAUSE_MS);
});

// Another scale has other answers to describe, so the form is drawn again.
document.addEventListener("change", ({ target }) => {
  if (!target.name.endsWith(".scale")) return;
  const redraw = Object.assign(document.createElement("button"), { hidden: true });
  redraw.setAttribute("formaction", "/editor");
  editor().append(redraw);
  redraw.click();
});

// Each test of a rule takes other values.
document.addEventListener("change", ({ target }) => {
  if (!target.name.endsWith(".rule.operator")) return;
  const values = target.closest(".rule").querySelector("[data-hints]");
  const hint = values.closest("label").querySelector("small");
  hint.textContent = JSON.parse(values.dataset.hints)[target.value];
});

function selectLine(source, line) {
  const lines = source.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  source.focus();
  source.setSelectionRange(start, start + lines[line - 1].length);
  source.scrollTop = (source.scrollHeight * (line - 5)) / lines.length;
}

/** The field that a path names, or else the first one in the nearest thing that holds it. */
function nearestField(path) {
  const within = `#draft [name^="${CSS.escape(path)}"]:not([type=hidden])`;
  const holder = path.replace(/(\.[^.[]*|\[[^[]*)$/, "");
  return field(path) ?? editor().querySelector(within) ?? (holder !== path && nearestField(holder));
}

document.addEventListener("click", ({ target }) => {
  const { path, line } = target.dataset;
  if (path === undefined) return;
  if (field("source")) return selectLine(field("source"), Number(line ?? 1));
  const place = nearestField(path);
  if (!place) return;
  place.closest("details")?.setAttribute("open", "");
  place.focus();
});

document.addEventListener("assay:shown", ({ target }) => {
  if (target.matches("main")) {
    for (const [at, part] of TRIAL_PARTS.entries())
      target.querySelector(part).replaceWith(trial[at]);
    const { focus = "", savedAt } = editor().dataset;
    field(focus)?.focus();
    isUnsaved = !savedAt;
    if (savedAt) history.replaceState(null, "", savedAt);
  }
  // The check stays at the top of its column, and would cover a verdict that is scrolled to.
  if (target.id === "trial") {
    const check = document.getElementById("check");
    const covered = check.offsetHeight + Number.parseFloat(getComputedStyle(check).top);
    target.style.scrollMarginTop = `${covered + 8}px`;
  }
  for (const marked of editor().querySelectorAll("[aria-invalid]")) marked.ariaInvalid = null;
  for (const problem of editor().querySelectorAll("#check .bad [data-path]")) {
    field(problem.dataset.path)?.setAttribute("aria-invalid", "true");
  }
});

document.addEventListener("assay:sent", ({ detail: { location, main } }) => {
  if (location || main) clearTimeout(pause);
  if (location) isUnsaved = false;
});

addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
