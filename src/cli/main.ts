import { readFileSync } from "node:fs";
import { Command } from "commander";
import { commands } from "./commands/index.ts";
import { EXIT, reportError } from "./errors.ts";
import { integer } from "./options.ts";
import { packageFile } from "./paths.ts";
import { flush } from "./terminal/output.ts";
import { printable } from "./terminal/text.ts";

async function buildProgram(args: string[]): Promise<Command> {
  const program = new Command("assay")
    .description("Judge the output of models and agents against versioned rubrics.")
    .option("--json", "print the reply as JSON")
    .option("--data <folder>", "the local data folder, used without ASSAY_URL (default: .assay)")
    .option(
      "--max-pause <seconds>",
      "how long to wait for a paused model before exiting 3",
      integer(0),
    );
  configure(program);
  const [name = ""] = program.parseOptions(args).operands;
  const named = Object.hasOwn(commands, name) ? commands[name] : undefined;
  for (const load of named ? [named] : Object.values(commands)) {
    program.addCommand(await load());
  }
  // Only without a command, so that a command is free to have a --version of its own.
  if (!named)
    program.version(JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version);
  configure(program);
  return program;
}

function configure(command: Command): void {
  command
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .showHelpAfterError("Add --help to see how it is used.");
  command.commands.forEach(configure);
}

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on("error", () => process.exit(process.exitCode ?? EXIT.passed));

const args = process.argv.slice(2);
try {
  await (await buildProgram(args)).parseAsync(args, { from: "user" });
} catch (error) {
  process.exitCode = reportError(error, args.includes("--json"));
}
await flush();
process.exit();
