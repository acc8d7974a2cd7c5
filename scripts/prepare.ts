// npm's `prepare`. The launcher has built dist/ by now; a package also ships its types.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../bin/checkout.js";

const tsc = join(root, "node_modules", "typescript", "bin", "tsc");
execFileSync(process.execPath, [tsc, "-p", join(root, "scripts", "tsconfig.types.json")], {
  stdio: ["ignore", 2, 2],
});
