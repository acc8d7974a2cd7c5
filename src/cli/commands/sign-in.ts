import type { SignInLink } from "../../api/keys.ts";
import { Command } from "../command.ts";
import { usageError } from "../errors.ts";
import { takeLease } from "../local/leases.ts";

export default new Command("sign-in")
  .description("Print a single-use link that signs a browser in to the web pages")
  .handle(async (cli) => {
    if (!process.env.ASSAY_URL) await requireServer(cli.data);
    const link = await cli.request<SignInLink>("POST", "/v1/sign-in-links");
    cli.print(link, () => link.url);
  });

/** A server started for this command alone would be gone before the link was opened. */
async function requireServer(folder: string): Promise<void> {
  const lease = await takeLease(folder);
  if (lease) return lease.release();
  throw usageError(
    `Nothing is serving the data folder ${folder}.`,
    "Run `assay serve`, which prints a link, or set ASSAY_URL and ASSAY_API_KEY.",
  );
}
