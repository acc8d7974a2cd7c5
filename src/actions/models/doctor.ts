import pLimit from "p-limit";
import type { Check, DoctorReport, DoctorRequest } from "../../api/models.ts";
import { AssayError } from "../../core/errors.ts";
import type { Context } from "../../engine/context.ts";
import { defaultModelName } from "../../models/default-server.ts";
import { readSecret } from "../../models/endpoint.ts";
import { type Catalog, requireNamed, route } from "../../models/router.ts";
import { modelProfiles } from "../../store/models.ts";
import { OK, probeParts } from "../health.ts";
import { storageWarning } from "../storage.ts";
import { checkModel } from "./model-check.ts";

const TIMEOUT_MS = 30_000;
/** A request may have six connections waiting for headers. */
const CALLS_AT_ONCE = 5;

/** Checks the configuration, and each model with a few small calls. */
export async function doctor(ctx: Context, request: DoctorRequest): Promise<DoctorReport> {
  const catalog = { profiles: await modelProfiles(ctx), secrets: ctx.secrets };
  const defaultModel = defaultModelName(ctx.secrets);
  const names =
    request.models ?? [...catalog.profiles.map(({ id }) => id), defaultModel ?? []].flat();
  const configuration = await configurationChecks(ctx, catalog);
  const models = await pLimit(CALLS_AT_ONCE).map(new Set(names), async (name) => {
    try {
      const candidate = requireNamed(catalog, name, "Checked by the doctor.");
      return await checkModel(ctx, candidate, request.timeoutMs ?? TIMEOUT_MS);
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      return { kind: "model", name, status: "Problem", message: error.message } as const;
    }
  });
  const checks = [...configuration, ...models];
  return { ok: checks.every(({ status }) => status !== "Problem"), checks };
}

const SHORTEST_KEY = 24;

type Finding = Pick<Check, "status" | "message">;

/** What an installation needs besides a model that answers. */
export async function configurationChecks(ctx: Context, catalog: Catalog): Promise<Check[]> {
  const findings: Record<string, Finding> = {
    Storage: await storage(ctx),
    "Admin key": secret(ctx, "ASSAY_ADMIN_KEY"),
    "Encryption key": secret(ctx, "ASSAY_ENCRYPTION_KEY", "Sources and sinks need it."),
    Routing: routing(catalog),
  };
  return Object.entries(findings).map(([name, found]) => ({
    kind: "configuration",
    name,
    ...found,
  }));
}

async function storage(ctx: Context): Promise<Finding> {
  const faults = Object.values(await probeParts(ctx)).filter((result) => result !== OK);
  if (faults.length > 0) return { status: "Problem", message: [...new Set(faults)].join(" ") };
  const warning = await storageWarning(ctx);
  return warning
    ? { status: "Warning", message: warning }
    : { status: "Ok", message: "D1, R2 and Durable Objects answer." };
}

function secret({ secrets }: Context, name: string, use = ""): Finding {
  const value = readSecret(secrets, name);
  const advice = "Make one with `openssl rand -hex 32`.";
  if (!value) return { status: "Warning", message: `${name} is not set. ${use} ${advice}` };
  return value.length < SHORTEST_KEY
    ? { status: "Warning", message: `${name} is short enough to guess. ${advice}` }
    : { status: "Ok", message: `${name} is set.` };
}

function routing(catalog: Catalog): Finding {
  try {
    const { chat } = route({ ...catalog, need: "chat", settings: {}, judgeModels: [] });
    const order = chat.map(({ profile }) => profile.id).join(", then ");
    return { status: "Ok", message: `An evaluation that names no model goes to ${order}.` };
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    const { message, hint } = error.details;
    if (catalog.profiles.length === 0 || readSecret(catalog.secrets, "ASSAY_MODEL")) {
      return { status: "Problem", message: `${message} ${hint}` };
    }
    return {
      status: "Warning",
      message:
        "No chat profile has the capability judge or reasoning, and ASSAY_MODEL is not set, so every evaluation must name its model.",
    };
  }
}
