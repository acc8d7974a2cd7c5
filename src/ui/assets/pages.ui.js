// On every page: forms that keep what was typed when they are refused, and parts that stay fresh.
const REFRESH_MS = 1500;
const BUSY = ["aria-busy", "aria-disabled"];
const UNREACHABLE = "Assay could not be reached. Nothing you typed is lost: try again.";

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function notice(text) {
  const element = Object.assign(document.createElement("p"), { textContent: text });
  element.className = "notice bad";
  element.role = "alert";
  return element;
}

function localiseTimes(root) {
  for (const element of root.querySelectorAll("time[datetime]")) {
    const time = new Date(element.dateTime);
    const isThisYear = time.getFullYear() === new Date().getFullYear();
    const rest = isThisYear ? { hour: "numeric", minute: "2-digit" } : { year: "numeric" };
    element.textContent = time.toLocaleString([], { day: "numeric", month: "short", ...rest });
  }
}

function fill(element, nodes) {
  element.replaceChildren(...nodes);
  localiseTimes(element);
  element.dispatchEvent(new Event("assay:shown", { bubbles: true }));
}

/** What the server answers a script: a `location` to go to, a new `main`, or `nodes` to show. */
async function ask(url, init) {
  try {
    const response = await fetch(url, { ...init, headers: { "Assay-Script": "1" } });
    const answer = parse(await response.text());
    const main = answer.querySelector("main");
    const nodes = [...(main ?? answer.body).childNodes];
    return { ok: response.ok, location: response.headers.get("Location"), main, nodes };
  } catch {
    return { ok: false, nodes: [notice(UNREACHABLE)] };
  }
}

function outletFor(form, button) {
  const named = document.getElementById(button?.dataset.outlet);
  const outlet = named ?? form.querySelector(".outlet") ?? document.querySelector("main > .outlet");
  if (outlet) return outlet;
  const added = Object.assign(document.createElement("div"), { className: "outlet" });
  document.querySelector("main").prepend(added);
  return added;
}

/** For each form, its last check. A save's answer can change the form, so they go one at a time. */
const checks = new WeakMap();

/**
 * Posts a form whose answer waits on a model. That holds up its outlet alone, so that a draft can
 * be saved during its trial. It gives nothing if the person stopped waiting.
 */
async function askAndWait(url, init, button, outlet) {
  const stopper = new AbortController();
  const answered = ask(url, { ...init, signal: stopper.signal });
  const explain = async (place) => fill(place, (await ask(button.dataset.wait, init)).nodes);
  const detail = { button, outlet, stopper, answered, explain };
  document.dispatchEvent(new CustomEvent("assay:waiting", { detail }));
  const answer = await answered;
  return stopper.signal.aborted ? undefined : answer;
}

async function send(form, button) {
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const waitsIn = button?.dataset.wait && outletFor(form, button);
  const held = waitsIn || form;
  held.dataset.busy = "";
  for (const state of BUSY) button?.setAttribute(state, "true");
  await checks.get(form);
  const body = new URLSearchParams(new FormData(form, button?.isConnected ? button : null));
  const init = { method: "POST", body };
  const answer = await (waitsIn ? askAndWait(url, init, button, waitsIn) : ask(url, init));
  if (answer?.ok)
    form.dispatchEvent(new CustomEvent("assay:sent", { bubbles: true, detail: answer }));
  if (answer?.location) return location.assign(answer.location);
  delete held.dataset.busy;
  for (const state of BUSY) button?.removeAttribute(state);
  if (!answer) return;
  if (answer.main) return fill(document.querySelector("main"), answer.nodes);
  const outlet = outletFor(form, button);
  fill(outlet, answer.nodes);
  outlet.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  const outlet = document.getElementById(event.submitter?.dataset.outlet);
  const isBusy = [form, outlet].some((part) => part && "busy" in part.dataset);
  if (isBusy || (question && !confirm(question))) return;
  send(form, event.submitter);
});

// Going back can bring a page out of the browser's cache with its form still marked as sent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Checks a form as it stands.
document.addEventListener("assay:check", ({ target: form, detail: { url, outlet } }) => {
  const check = async () => {
    const body = new URLSearchParams(new FormData(form));
    fill(outlet, (await ask(url, { method: "POST", body })).nodes);
  };
  checks.set(form, Promise.resolve(checks.get(form)).then(check));
});

const CONTROLS = "a[href], button, summary, [tabindex]";

/** Leaves the keyboard on the same control, if the page still has it. */
function refill(main, nodes) {
  const focused = document.activeElement;
  fill(main, nodes);
  if (focused.isConnected) return;
  const isSame = (one) => (one.href ? one.href === focused.href : one.isEqualNode(focused));
  const same = [...main.querySelectorAll(CONTROLS)].find(isSame);
  same?.focus({ preventScroll: true });
}

let shown;

/** A page marked "settling" may have changed for the last time, and is asked ever less often. */
async function refresh(pause) {
  const main = document.querySelector("main");
  const mode = main.querySelector("[data-refresh]")?.dataset.refresh;
  const isInUse = () =>
    main.querySelector(":is(input, select, textarea):focus, [data-busy]") ||
    !getSelection().isCollapsed;
  let next = pause;
  if (mode !== undefined && !document.hidden && !isInUse()) {
    const answer = await ask(location.href);
    const html = answer.main?.innerHTML ?? shown;
    next = html === shown && mode === "settling" ? pause * 1.5 : REFRESH_MS;
    if (html !== shown && !isInUse()) {
      shown = html;
      refill(main, answer.nodes);
    }
  }
  setTimeout(refresh, next, next);
}

localiseTimes(document);
setTimeout(refresh, REFRESH_MS, REFRESH_MS);
for (const part of document.querySelectorAll("[data-load]")) {
  fill(part, (await ask(part.dataset.load)).nodes);
}
