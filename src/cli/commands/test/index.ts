import { Command } from "commander";
import { add } from "./add.ts";
import { cancel, run, runs, show, suite } from "./run.ts";
import { list, promoteCriteria, remove, save } from "./stored.ts";

const test = new Command("test").description("Run suites of cases through a gate");
for (const command of [suite, run, add, runs, show, cancel, save, list, promoteCriteria, remove]) {
  test.addCommand(command);
}
export default test;
