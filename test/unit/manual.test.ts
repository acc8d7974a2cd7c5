import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { commands } from "../../src/cli/commands/index.ts";
import { checkout } from "../support/cli.ts";

const markdownIn = (folder) =>
  readdirSync(join(checkout, folder)).flatMap((name) =>
    name.endsWith(".md") ? join(folder, name) : [],
  );
const manual = ["README.md", ...markdownIn("docs")];
const examples = readdirSync(join(checkout, "examples"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .flatMap(({ name }) => markdownIn(join("examples", name)));
const read = (page) => readFileSync(join(checkout, page), "utf8");
const prose = (page) => read(page).replace(/^```.*?^```/gms, "");

const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it("has no link that leads nowhere", () => {
  const broken = [...markdownIn("."), ...markdownIn("docs"), ...examples].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        const isThere =
          existsSync(join(checkout, target)) && (!anchor || anchorsOf(target).includes(anchor));
        return isThere ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});

it("lists every page in the README", () => {
  expect(markdownIn("docs").filter((page) => !read("README.md").includes(`(${page}`))).toEqual([]);
});

async function faultIn(line) {
  const [name, ...words] = line.split(" ").slice(1);
  // The demo loads only once it is built.
  if (name === "COMMAND" || line === "assay demo") return undefined;
  let command = await commands[name]?.();
  if (!command) return name;
  const named = command.commands.find((one) => one.name() === words[0]);
  const usual = command.commands.find((one) => one.name() === command._defaultCommandName);
  if (
    !named &&
    command.commands.length > 0 &&
    /^[a-z-]+$/.test(words[0] ?? "") &&
    words[0][0] !== "-"
  )
    return words[0];
  command = named ?? usual ?? command;
  const flags = ["--help", "--json", "--data", ...command.options.map(({ long }) => long)];
  return words.find((word) => word.startsWith("--") && !flags.includes(word));
}

it("names in its sentences only commands and options that exist", async () => {
  const lines = manual.flatMap((page) => prose(page).match(/(?<=`)assay [^`]+(?=`)/g) ?? []);
  expect(lines.length).toBeGreaterThan(30);
  for (const line of lines) expect(await faultIn(line), line).toBeUndefined();
});
