// On every page: forms that keep what was typed when they are refused, and parts that stay fresh.
const REFRESH_MS = 1500;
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

async function send(form, button) {
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  form.dataset.busy = "";
  button?.setAttribute("aria-busy", "true");
  const answer = await ask(url, { method: "POST", body });
  if (answer.ok)
    form.dispatchEvent(new CustomEvent("assay:sent", { bubbles: true, detail: answer }));
  if (answer.location) return location.assign(answer.location);
  delete form.dataset.busy;
  button?.removeAttribute("aria-busy");
  if (answer.main) return fill(document.querySelector("main"), answer.nodes);
  const outlet = outletFor(form, button);
  fill(outlet, answer.nodes);
  outlet.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || "plain" in form.dataset) return;
  event.preventDefault();
  if ("busy" in form.dataset || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  send(form, event.submitter);
});

// Going back can bring a page out of the browser's cache with its form still marked as sent.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const latestCheck = new WeakMap();

// Checks a form as it stands. Only the answer to the latest check is shown.
document.addEventListener("assay:check", async ({ target: form, detail: { url, outlet } }) => {
  const asking = ask(url, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  latestCheck.set(form, asking);
  const { nodes } = await asking;
  if (latestCheck.get(form) === asking) fill(outlet, nodes);
});

async function refresh() {
  const main = document.querySelector("main");
  const isInUse = main.querySelector(":focus-visible, [data-busy]") || !getSelection().isCollapsed;
  if (main.querySelector("[data-refresh]") && !document.hidden && !isInUse) {
    const answer = await ask(location.href);
    if (answer.main) fill(main, answer.nodes);
  }
  setTimeout(refresh, REFRESH_MS);
}

localiseTimes(document);
setTimeout(refresh, REFRESH_MS);
for (const part of document.querySelectorAll("[data-load]")) {
  fill(part, (await ask(part.dataset.load)).nodes);
}
