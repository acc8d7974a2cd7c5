// A form with a file. Only its preview is ever replaced, so the file stays chosen whatever happens.
const form = document.querySelector("form[data-preview]");
const [preview, outlet, progress] = [".preview", ":scope > .outlet", ".progress-note"].map((part) =>
  form.querySelector(part),
);
const { file: input, visit } = form.elements;

const UNREACHABLE = "Assay could not be reached. Your file and choices are still here: try again.";
const CHANGED = "The file has changed or moved since you chose it. Choose it again.";

// The server does what a visit confirms only once. Reloading and going back are the same visit.
visit.value = history.state?.visit ?? visit.value;
history.replaceState({ ...history.state, visit: visit.value }, "");

function refuse(...nodes) {
  outlet.replaceChildren(...nodes);
  outlet.scrollIntoView({ block: "nearest" });
}

function notice(text) {
  const properties = { textContent: text, className: "notice bad", role: "alert" };
  return Object.assign(document.createElement("p"), properties);
}

/** Leaves open what was unfolded, and the keyboard on the same control. */
function showPreview(nodes) {
  const focused = document.activeElement;
  const titleOf = (details) => details.firstElementChild.textContent;
  const open = [...preview.querySelectorAll("details[open]")].map(titleOf);
  preview.replaceChildren(...nodes);
  for (const one of preview.querySelectorAll("details")) one.open ||= open.includes(titleOf(one));
  if (focused.isConnected) return;
  const isSame = ({ name, type, value }) =>
    name === focused.name && (type === "select-one" || value === focused.value);
  [...form.elements].find(isSame)?.focus({ preventScroll: true });
}

async function causeOfFailure(file) {
  try {
    await file.arrayBuffer();
    return UNREACHABLE;
  } catch {
    return CHANGED;
  }
}

let latest;

function setBusy(isBusy, button) {
  preview.toggleAttribute("data-stale", isBusy && !button);
  form.toggleAttribute("data-busy", isBusy && !!button);
  progress.textContent = isBusy && !button ? "Reading the file…" : "";
  if (button) button.ariaBusy = isBusy ? "true" : null;
}

async function post(url, button) {
  latest?.abort();
  latest = new AbortController();
  const { signal } = latest;
  const [file] = input.files;
  const isTooLarge = file?.size > Number(input.dataset.most);
  // The last file's preview is hidden and not removed, since it holds the choices.
  if (!file || isTooLarge) {
    preview.hidden = true;
    setBusy(false);
    return refuse(...(file ? [notice(input.dataset.tooLarge)] : []));
  }
  setBusy(true, button);
  try {
    const body = new FormData(form, button);
    const headers = { "Assay-Script": "1" };
    const response = await fetch(url, { method: "POST", body, headers, signal });
    const next = response.headers.get("Location");
    if (next) return location.assign(next);
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    // Whatever stands in front of Assay may answer with a page of its own, or with nothing.
    const part = answer.querySelector("body > div:only-child");
    if (!part) refuse(notice(UNREACHABLE));
    else if (!response.ok) refuse(...part.childNodes);
    else {
      preview.hidden = false;
      outlet.replaceChildren();
      showPreview([...part.childNodes]);
    }
  } catch {
    if (signal.aborted) return;
    refuse(notice(await causeOfFailure(file)));
  }
  setBusy(false, button);
}

function check({ target }) {
  if (!("busy" in form.dataset) && !target.closest("[data-no-preview]")) post(form.dataset.preview);
}

form.addEventListener("change", check);
// Choosing the same file again, once it is mended, counts as cancelling.
input.addEventListener("cancel", check);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if ("busy" in form.dataset) return;
  const button = event.submitter;
  post(
    button
      ? (button.getAttribute("formaction") ?? form.getAttribute("action"))
      : form.dataset.preview,
    button,
  );
});

// Some browsers keep the file through a reload.
if (input.files.length > 0) post(form.dataset.preview);
