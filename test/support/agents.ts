// The real agent frameworks in test/agents. They are installed there on first use, apart from Assay.

import { join } from "node:path";
import { checkout } from "./cli.ts";
import { installUnlessCurrent, onlyThese, succeed } from "./installing.ts";
import { binOf, installPython } from "./python.ts";

const [JS, PYTHON] = ["js", "python"].map((name) => join(checkout, "test/agents", name));

export function installJavaScriptAgents() {
  return installUnlessCurrent(join(JS, "package-lock.json"), join(JS, "node_modules"), () =>
    succeed("npm", ["ci", "--ignore-scripts", "--prefer-offline", "--loglevel=error"], { cwd: JS }),
  );
}

export const installPythonAgents = () => installPython(PYTHON);

/** Runs an agent to its end, with the frameworks' own exporters off. */
export function runAgent([file, ...args], variables) {
  const env = onlyThese({ LANGSMITH_TRACING: "false", ...variables });
  const [program, cwd] = file.endsWith(".py")
    ? [join(binOf(PYTHON), "python"), PYTHON]
    : [process.execPath, JS];
  return succeed(program, [file, ...args], { cwd, env });
}
