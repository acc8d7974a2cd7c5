import { fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { AssayClient } from "../../src/client/index.ts";
import { scratchFolder } from "../../test/support/cli.ts";
import { startServer } from "../../test/support/server.ts";
import { RUBRIC } from "./workload.ts";

/** The scripted models, named for the milliseconds that they take. */
export type Model = "judge-0" | "judge-200";

export interface ChatBody {
  messages: { role: string; content: string }[];
  response_format?: unknown;
  tools?: unknown;
}

/** The real `assay serve` on an empty folder, with the rubric published, and the scripted model. */
export interface Stage {
  modelUrl: string;
  server: Awaited<ReturnType<typeof startServer>>;
  /** Holds an ordinary key, which costs a request more than the admin's does. */
  assay: AssayClient;
  key: string;
  /** The requests that the model receives during `work`. */
  recording(work: () => Promise<unknown>): Promise<ChatBody[]>;
  /** Stops the server, runs `meanwhile`, and serves the same folder at the same URL. */
  restart(meanwhile: () => void): Promise<void>;
  close(): Promise<void>;
}

// Removed only at the end: ext4 is slow to make files for a while after many were deleted.
const usedFolders: string[] = [];
process.on("exit", () => {
  for (const folder of usedFolders) rmSync(folder, { recursive: true });
});

export async function openStage(): Promise<Stage> {
  const model = fork(new URL("model-process.ts", import.meta.url));
  const [modelUrl] = await once(model, "message");
  const tell = async (order: string): Promise<ChatBody[]> => {
    model.send(order);
    return (await once(model, "message"))[0];
  };
  const data = scratchFolder();
  const env = { OPENAI_BASE_URL: modelUrl, OPENAI_API_KEY: "unused", ASSAY_MODEL: "judge-0" };
  const server = await startServer({ data, cwd: data, env });
  const admin = new AssayClient({ url: server.url, apiKey: server.key });
  await admin.rubrics.create(RUBRIC);
  await admin.rubrics.publish(RUBRIC.name);
  const { key } = await admin.keys.create({ name: "bench", scopes: ["evaluate", "read"] });
  const stage: Stage = {
    modelUrl,
    server,
    key,
    assay: new AssayClient({ url: server.url, apiKey: key }),
    async recording(work) {
      await tell("record");
      await work();
      return tell("stop");
    },
    async restart(meanwhile) {
      await stage.server.stop();
      meanwhile();
      const port = Number(new URL(server.url).port);
      stage.server = await startServer({ data, cwd: data, env, port });
    },
    async close() {
      await stage.server.stop();
      model.disconnect();
      usedFolders.push(data);
    },
  };
  return stage;
}

export async function onStage<T>(work: (stage: Stage) => Promise<T>): Promise<T> {
  const stage = await openStage();
  try {
    return await work(stage);
  } finally {
    await stage.close();
  }
}
