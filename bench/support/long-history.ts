import { createHash } from "node:crypto";
import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { mean } from "simple-statistics";
import { v7 } from "uuid";
import { seededRandom } from "../../src/stats/random.ts";
import { noisyScore } from "./simulation.ts";

const DAY_MS = 86_400_000;
const BEGAN = Date.now();

export function databaseFile(data: string): string {
  const files = globSync(join(data, "storage/d1/**/*.sqlite"));
  return files.find((file) => !file.endsWith("metadata.sqlite")) ?? "";
}

/**
 * Fills a stopped server's database with `count` variations of its one evaluation, spread evenly
 * over the last `days`. Two models judge each subject, `subject-N`. With `part`, it writes only those from
 * one index up to another.
 */
export function fillHistory(data: string, count: number, days: number, part = [0, count]): void {
  const db = new DatabaseSync(databaseFile(data));
  const {
    seq: _seq,
    record: _record,
    ...template
  } = db.prepare("SELECT * FROM evaluations ORDER BY id DESC").get() ?? {};
  const columns = Object.keys(template);
  const insert = db.prepare(
    `INSERT INTO evaluations (${columns}) VALUES (${columns.map((name) => `:${name}`)})`,
  );
  const results = JSON.parse(String(template.results));
  const random = seededRandom(`history ${part[0]}`);
  const start = BEGAN - days * DAY_MS;
  db.exec("PRAGMA cache_size = -400000; PRAGMA synchronous = OFF; BEGIN");
  for (let index = part[0]; index < part[1]; index++) {
    const msecs = Math.floor(start + (index / count) * days * DAY_MS);
    const [subject, model] = [`subject-${index >> 1}`, `model-${index % 2}`];
    const criteria: { score: number }[] = results.criteria.map((criterion: object) => ({
      ...criterion,
      score: noisyScore(0.7, 4, random),
    }));
    const score = mean(criteria.map((criterion) => criterion.score));
    insert.run({
      ...template,
      id: v7({ msecs }),
      created_at: new Date(msecs).toISOString(),
      subject_id: subject,
      subject_digest: createHash("sha256").update(subject).digest("hex"),
      model,
      rater: model,
      score,
      passed: Number(score >= 0.6),
      metadata: JSON.stringify({ release: Math.floor((index / count) * 50) }),
      results: JSON.stringify({ ...results, criteria }),
    });
  }
  db.exec("COMMIT");
  db.close();
}
