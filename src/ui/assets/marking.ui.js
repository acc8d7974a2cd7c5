// Marking outputs from the keyboard, one at a time. The marks stay in this browser, under each
// output's digest, so a reload or a closed tab loses none and no output's text is left behind.
const KEPT = "assay-mark:";
const KEPT_MS = 90 * 86_400_000;

const form = document.getElementById("marks");
const outputs = [...form.querySelectorAll(".marking")];
const [propose, tally] = ["propose", "tally"].map((id) => document.getElementById(id));

let current = 0;
let isDownloading = false;

const noteOf = (output) => output.querySelector("textarea");
const markOf = (output, which = ":checked") => output.querySelector(`input${which}`)?.value;

/** What the file said. If that changes, the file has been edited, and it wins over what is kept. */
const givenOf = (output) => `${markOf(output, "[checked]")} ${noteOf(output).defaultValue}`;

/** Equal outputs are told apart by their order, since each has its own mark. */
const keys = new Map(
  [...Map.groupBy(outputs, ({ dataset }) => dataset.digest)].flatMap(([digest, equal]) =>
    equal.map((output, nth) => [output, `${KEPT}${digest}:${nth}`]),
  ),
);

function keep(output) {
  const [mark, note] = [markOf(output), noteOf(output).value];
  const kept = { mark, note, given: givenOf(output), at: Date.now() };
  localStorage.setItem(keys.get(output), JSON.stringify(kept));
}

function restore(output) {
  const kept = JSON.parse(localStorage.getItem(keys.get(output)));
  if (kept?.given !== givenOf(output)) return;
  noteOf(output).value = kept.note;
  for (const radio of output.querySelectorAll("input")) radio.checked = radio.value === kept.mark;
}

function forgetOld() {
  for (const [key, kept] of Object.entries(localStorage)) {
    if (key.startsWith(KEPT) && JSON.parse(kept).at < Date.now() - KEPT_MS)
      localStorage.removeItem(key);
  }
}

function count() {
  const marked = outputs.filter((output) => markOf(output));
  const bad = marked.filter((output) => markOf(output) === "bad");
  const silent = bad.filter((output) => !noteOf(output).value.trim()).length;
  const missing = silent > 0 ? ` Bad with no note, which cannot be grouped: ${silent}.` : "";
  tally.textContent = `Marked ${marked.length} of ${outputs.length}: ${marked.length - bad.length} good and ${bad.length} bad.${missing}`;
}

function show(index) {
  current = Math.max(0, Math.min(outputs.length - 1, index));
  for (const [at, output] of outputs.entries()) output.hidden = at !== current;
  if (index >= outputs.length) return propose.focus();
  // The subject has the keyboard, so that the arrow keys scroll it and change no mark.
  outputs[current].querySelector(".subject").focus({ preventScroll: true });
  if (outputs[current].getBoundingClientRect().top < 0) outputs[current].scrollIntoView();
}

const choose = (mark) => outputs[current].querySelector(`[value=${mark}]`).click();
const next = () => show(current + 1);
const toNote = () => noteOf(outputs[current]).focus();

const COMMANDS = new Map([
  ["g", [() => choose("good"), next]],
  ["b", [() => choose("bad"), toNote]],
  ["n", [toNote]],
  ["j", [next]],
  ["k", [() => show(current - 1)]],
]);

function stepsFor({ key, code, target, shiftKey, ctrlKey, metaKey, altKey, isComposing, repeat }) {
  if (ctrlKey || metaKey || altKey || isComposing || target.closest("#proposal")) return undefined;
  const inOutput = target.closest(".marking");
  if (inOutput && key === "Escape") return [() => show(current)];
  if (inOutput && key === "Enter" && !shiftKey && !target.closest("button, summary")) return [next];
  if (target.matches("textarea, input:not([type=radio])")) return undefined;
  // On a keyboard with no Latin letters, the key in the same place serves.
  const letter = (/^\P{ASCII}$/u.test(key) ? code.replace("Key", "") : key).toLowerCase();
  const steps = COMMANDS.get(letter);
  // A key that is held down would mark outputs unread.
  return steps && repeat && /^[gb]$/.test(letter) ? [] : steps;
}

document.addEventListener("keydown", (event) => {
  const steps = stepsFor(event);
  if (steps) event.preventDefault();
  for (const step of steps ?? []) step();
});

form.addEventListener("click", ({ target }) => {
  if (target.dataset.step) show(current + Number(target.dataset.step));
});

form.addEventListener("input", ({ target }) => {
  const output = target.closest(".marking");
  if (!output) return;
  count();
  keep(output);
});

document.getElementById("download").addEventListener("formdata", ({ formData }) => {
  isDownloading = true;
  for (const [name, value] of new FormData(form)) formData.set(name, value);
});

// A proposal has been paid for, and is kept nowhere until it is saved.
addEventListener("beforeunload", (event) => {
  if (!isDownloading && document.querySelector("#proposal form:not([data-busy])"))
    event.preventDefault();
  isDownloading = false;
});

forgetOld();
for (const output of outputs) restore(output);
count();
show(
  Math.max(
    0,
    outputs.findIndex((output) => !markOf(output)),
  ),
);
