import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { requireHttpAddress, usageError } from "../../errors.ts";
import { fetchJson, type Host, type RemoteFile } from "./download.ts";
import { cannotRunModel, userCache } from "./machine.ts";

// The Hugging Face hub, under the variables that its own clients read.

const Listing = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    size: z.number().default(0),
    oid: z.string(),
    lfs: z.object({ oid: z.string() }).nullish(),
  }),
);

interface Repository {
  host: Host;
  files: (RemoteFile & { path: string })[];
}

function hubHome(): string {
  return process.env.HF_HOME || join(userCache(), "huggingface");
}

/** The hub's clients keep `assets` for what other programs derive from its files. */
export function modelsFolder(): string {
  return join(process.env.HF_ASSETS_CACHE || join(hubHome(), "assets"), "assay");
}

export async function openRepository(name: string): Promise<Repository> {
  const { HF_ENDPOINT, HF_HUB_OFFLINE = "", HF_HUB_DOWNLOAD_TIMEOUT } = process.env;
  if (/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE)) {
    throw usageError(
      `${name} has not been downloaded, and HF_HUB_OFFLINE is set.`,
      "Unset it for one start, or name a model file or folder.",
    );
  }
  const hub = (HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  requireHttpAddress("HF_ENDPOINT", hub, "https://huggingface.co");
  const token = readToken();
  const host: Host = {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    patienceMs: (Number(HF_HUB_DOWNLOAD_TIMEOUT) || 60) * 1000,
    refusal: (status) => refusal(name, status),
  };
  const listing = Listing.safeParse(
    await fetchJson(host, `${hub}/api/models/${name}/tree/main?recursive=true`),
  );
  if (!listing.success) {
    throw cannotRunModel(
      `The hub's list of the files of ${name} is unreadable.`,
      "Check HF_ENDPOINT.",
    );
  }
  const files = listing.data
    .filter(({ type }) => type === "file")
    .map(({ path, size, oid, lfs }): Repository["files"][number] => ({
      path,
      size,
      url: `${hub}/${name}/resolve/main/${path.split("/").map(encodeURIComponent).join("/")}`,
      checksum: lfs
        ? { algorithm: "sha256", hex: lfs.oid }
        : { algorithm: "sha1", prefix: `blob ${size}\0`, hex: oid },
    }));
  return { host, files };
}

function readToken(): string {
  const file = process.env.HF_TOKEN_PATH || join(hubHome(), "token");
  const token = (
    process.env.HF_TOKEN || (existsSync(file) ? readFileSync(file, "utf8") : "")
  ).trim();
  // fetch would refuse a bad token too, but its error would quote the token.
  if (/^[!-~]*$/.test(token)) return token;
  throw usageError(
    "The Hugging Face token has a character that no token has.",
    "Set HF_TOKEN anew.",
  );
}

function refusal(name: string, status: number): Error {
  const spelling = "Check the name, which is OWNER/NAME or the path of a file or folder.";
  const access = "If it is gated or private, get access on its page and set HF_TOKEN.";
  if (status === 404) return usageError(`The hub has no model ${name} (404).`, spelling);
  // To a caller with no token, the hub answers for a wrong name as for a private model.
  if (status === 401) {
    return usageError(
      `The hub has no model ${name} that is open to you (401).`,
      `${spelling} ${access}`,
    );
  }
  return usageError(
    `The hub refused ${name} (${status}).`,
    `${access} If a mirror or a proxy does not carry it, name another model after --local-model.`,
  );
}
