// While a model is asked: how long it has been, what may be wrong, and a way to stop waiting.
const SLOW_SECONDS = 10;

function spoken(seconds) {
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

document.addEventListener("assay:waiting", ({ detail }) => {
  const { button, outlet, stopper, answered, explain } = detail;
  const copy = (id) => document.getElementById(id).content.cloneNode(true);
  outlet.replaceChildren(copy("waiting"));
  const [timer, slow] = ["[role=timer]", ".slow"].map((part) => outlet.querySelector(part));
  const began = Date.now();
  let hasAsked = false;
  const ticks = setInterval(() => {
    const seconds = Math.round((Date.now() - began) / 1000);
    timer.textContent = spoken(seconds);
    if (hasAsked || seconds < SLOW_SECONDS) return;
    hasAsked = true;
    explain(slow);
  }, 1000);
  answered.then(() => clearInterval(ticks));
  outlet.querySelector("button").addEventListener("click", () => {
    stopper.abort();
    outlet.replaceChildren(copy("stopped"));
    button.focus();
  });
  outlet.scrollIntoView({ block: "nearest" });
});
