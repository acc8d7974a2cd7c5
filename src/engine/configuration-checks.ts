import type { Check } from "../api/models.ts";
import { AssayError } from "../core/errors.ts";
import { readSecret } from "../models/endpoint.ts";
import type { Catalog } from "../models/named.ts";
import { route } from "../models/router.ts";
import type { Context } from "./context.ts";
import { OK, probeParts } from "./health.ts";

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
  return faults.length > 0
    ? { status: "Problem", message: [...new Set(faults)].join(" ") }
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
