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
  process.stdout.write(`${json}\n`);
}

/** Writes to a pipe can be pending, and exiting would cut them off. */
export async function flush(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((resolve) => stream.write("", resolve));
  }
}
