// Reviewing from the keyboard, with evidence picked from the subject and a draft that is kept.
const SAVE_PAUSE_MS = 800;

const form = document.getElementById("scoring");
const criteria = [...document.querySelectorAll(".criterion")];
const subject = document.querySelector(".subject");
const quoteButton = document.getElementById("quote");

let current = 0;
let sentence;
let savePause;
/** The start of an answer that more keys could lengthen, such as the 1 of 10. */
let begun = "";

const within = (selector) => criteria[current].querySelector(selector);

function moveTo(index) {
  begun = "";
  current = Math.max(0, Math.min(criteria.length - 1, index));
  (within(":checked") ?? within("input")).focus({ preventScroll: true });
  criteria[current].scrollIntoView({ block: "nearest" });
}

function reveal(box) {
  box.closest("details").open = true;
  return box;
}

/** Stays on a criterion while its rationale and evidence are open. */
const moveOn = () => moveTo(within("details").open ? current : current + 1);

function choose(key) {
  const startingWith = (text) => [
    ...criteria[current].querySelectorAll(`[data-choice^="${CSS.escape(text)}"]`),
  ];
  if (begun && startingWith(begun + key).length === 0) {
    // The shorter answer was meant, so this key is for the next criterion.
    const wasAnswer = within(":checked")?.dataset.choice === begun;
    begun = "";
    if (wasAnswer) moveOn();
  }
  const typed = begun + key;
  const fitting = startingWith(typed);
  if (fitting.length === 0) return false;
  const exact = fitting.find(({ dataset }) => dataset.choice === typed);
  exact?.click();
  if (exact && fitting.length === 1) moveOn();
  else begun = typed;
  return true;
}

function sentencesOf(node) {
  const parts = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(node.data);
  return [...parts]
    .filter(({ segment }) => segment.trim())
    .map(({ segment, index }) => [node, index, node, index + segment.trimEnd().length]);
}

/** Moves the selection through the subject, starting at what is being judged. */
function selectSentence(step) {
  const texts = [...(subject?.querySelectorAll(".text") ?? [])];
  const all = texts.flatMap(({ firstChild }) => (firstChild ? sentencesOf(firstChild) : []));
  if (all.length === 0) return;
  const judged = all.findIndex(([node]) => node.parentElement.closest(".judged"));
  sentence =
    sentence === undefined ? Math.max(0, judged) : (sentence + step + all.length) % all.length;
  getSelection().setBaseAndExtent(...all[sentence]);
  all[sentence][0].parentElement.scrollIntoView({ block: "nearest" });
}

function selectedQuote() {
  const selection = getSelection();
  const isInSubject = [selection.anchorNode, selection.focusNode].every((end) =>
    subject?.contains(end),
  );
  return isInSubject ? String(selection).replace(/\s+/g, " ").trim() : "";
}

function quoteSelection() {
  const quote = selectedQuote();
  if (!quote) return selectSentence(0);
  const box = reveal(within("[name^=quotes]"));
  box.value = `${box.value.trim()}\n${quote}`.trim();
  box.dispatchEvent(new Event("input", { bubbles: true }));
  getSelection().removeAllRanges();
  moveTo(current);
}

const COMMANDS = new Map([
  ["j", () => moveTo(current + 1)],
  ["k", () => moveTo(current - 1)],
  ["r", () => reveal(within("[name^=rationale]")).focus()],
  ["]", () => selectSentence(1)],
  ["[", () => selectSentence(-1)],
  ["e", quoteSelection],
]);

/** Runs the command of a key, and says whether the key had one. */
function obey({ key, target, ctrlKey, metaKey, altKey }) {
  const inNumber = target.matches("[type=number]") && /^([\d.,+-]|.{2,})$/.test(key);
  const inText = target.matches("textarea, select, input:not([type=radio], [type=number])");
  if (
    form &&
    key === "Enter" &&
    (ctrlKey || metaKey || !target.closest("a, button, summary, textarea"))
  ) {
    form.requestSubmit();
    return true;
  }
  if (form && key === "Escape") {
    moveTo(current);
    return true;
  }
  // Some keyboards need Alt for brackets.
  if (
    inText ||
    inNumber ||
    ((ctrlKey || metaKey || altKey) && !/^[[\]]$/.test(key)) ||
    (metaKey && !altKey)
  )
    return false;
  const name = key.toLowerCase();
  const button = document.querySelector(`[data-key="${CSS.escape(name)}"]`);
  const command = button ? () => button.click() : form && COMMANDS.get(name);
  command?.();
  return Boolean(command || (form && choose(name)));
}

document.addEventListener("keydown", (event) => obey(event) && event.preventDefault());

function restoreDraft() {
  const kept = new URLSearchParams(sessionStorage.getItem(form.dataset.draft) ?? "");
  for (const field of kept.size > 0 ? form.querySelectorAll("input, textarea") : []) {
    if (field.type === "radio") field.checked = kept.get(field.name) === field.value;
    else field.value = kept.get(field.name) ?? "";
    if (field.value && field.closest("details")) reveal(field);
  }
}

const keepInTab = () =>
  sessionStorage.setItem(form.dataset.draft, new URLSearchParams(new FormData(form)));

/** The server says what it now holds, which the next save may replace. */
function noteSaved({ target }) {
  const refusal = target.querySelector(".stale");
  const others = [...form.querySelectorAll(".stale")].filter((one) => one !== refusal);
  const seen = target.querySelector("[data-seen]")?.dataset.seen;
  if (refusal || seen) for (const outdated of others) outdated.remove();
  refusal?.scrollIntoView({ block: "nearest" });
  if (!seen) return;
  form.elements.seen.value = seen;
  keepInTab();
}

/** At once in this tab, so that a reload loses nothing, and soon on the server. */
function keepDraft() {
  keepInTab();
  clearTimeout(savePause);
  if (!form.dataset.save) return;
  savePause = setTimeout(() => {
    const detail = { url: form.dataset.save, outlet: document.getElementById("saved") };
    form.dispatchEvent(new CustomEvent("assay:check", { bubbles: true, detail }));
  }, SAVE_PAUSE_MS);
}

/** A typed score and "Not applicable" exclude each other. */
function keepOneAnswer({ target }) {
  const find = (selector) => target.closest(".criterion")?.querySelector(selector) ?? {};
  if (target.type === "number") find(":checked").checked = false;
  if (target.type === "radio") find("[type=number]").value = "";
}

if (form) {
  const present = form.elements.seen.value;
  restoreDraft();
  // What this tab kept is older than the server's, and trying to save it brings up the choice.
  if (form.elements.seen.value !== present) keepDraft();
  form.addEventListener("input", keepOneAnswer);
  form.addEventListener("input", keepDraft);
  form.addEventListener("assay:shown", noteSaved);
  form.addEventListener("submit", () => clearTimeout(savePause));
  form.addEventListener("assay:sent", () => sessionStorage.removeItem(form.dataset.draft));
  form.addEventListener("focusin", ({ target }) => {
    const criterion = target.closest(".criterion");
    if (criterion && criterion !== criteria[current]) begun = "";
    if (criterion) current = criteria.indexOf(criterion);
    for (const [index, one] of criteria.entries())
      one.classList.toggle("current", index === current);
  });
  document.addEventListener("selectionchange", () => {
    quoteButton.hidden = !selectedQuote();
    quoteButton.textContent = `Quote for “${within("legend").firstChild.data.trim()}”`;
  });
  // Pressing a button would otherwise clear the selection before the click.
  quoteButton.addEventListener("pointerdown", (event) => event.preventDefault());
  quoteButton.addEventListener("click", quoteSelection);
  current = Math.max(
    0,
    criteria.findIndex((criterion) => !criterion.querySelector(":checked")),
  );
  within("input").focus({ preventScroll: true });
}
