import { fstatSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { jsonWithoutCiCommands, withoutCiCommands } from "../../core/ci-commands.ts";
import { printable } from "./text.ts";

/** The control characters that JSON allows unescaped, and a terminal would act on. */
const RAW_IN_JSON = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

function write(stream: NodeJS.WriteStream, text: string): void {
  stream.write(`${printable(text, stream.isTTY && stream.hasColors())}\n`);
}

export function printText(text: string): void {
  write(process.stdout, text);
}

export function note(text: string): void {
  write(process.stderr, text);
}

export function printJson(value: unknown): void {
  const json = JSON.stringify(value ?? null, null, 2).replace(
    RAW_IN_JSON,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  process.stdout.write(`${jsonWithoutCiCommands(json)}\n`);
}

export async function* wholeLines(
  body: AsyncIterable<Uint8Array> | Uint8Array[],
): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let held = "";
  for await (const bytes of body) {
    held += decoder.decode(bytes, { stream: true });
    const end = held.lastIndexOf("\n") + 1;
    yield held.slice(0, end);
    held = held.slice(end);
  }
  yield held + decoder.decode();
}

/** An export. A file gets it as it is; a pipe may lead to a CI log, and a terminal to a person. */
export async function printExport(reply: Response, format: "csv" | "jsonl"): Promise<void> {
  const { stdout } = process;
  if (stdout.isTTY) return printText(await reply.text());
  if (!reply.body) return;
  if (fstatSync(stdout.fd).isFile()) return pipeline(reply.body, stdout, { end: false });
  const guard = format === "csv" ? withoutCiCommands : jsonWithoutCiCommands;
  const guarded = async function* (body: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
    for await (const lines of wholeLines(body)) yield guard(lines);
  };
  return pipeline(guarded(reply.body), stdout, { end: false });
}

/** Writes to a pipe can be pending, and exiting would cut them off. */
export async function flush(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write("", resolve));
  }
}
