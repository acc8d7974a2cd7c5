import { batch, type Contestant, direct, keyed, single } from "../support/contestants.ts";
import { loadPeers } from "../support/peers.ts";
import { atLeast, atMost, spread, table } from "../support/report.ts";
import { type Model, onStage } from "../support/stage.ts";
import { interleaved, ratio, timed } from "../support/timing.ts";
import { freshSubjects, SUBJECTS } from "../support/workload.ts";

function timeOf(contestant: Contestant): Promise<number> {
  const subjects = freshSubjects(SUBJECTS);
  return timed(() => contestant(subjects));
}

function race(model: Model, rounds: number): Promise<Record<string, number[]>> {
  return onStage(async (stage) => {
    const field = async (model: Model): Promise<Record<string, Contestant>> => ({
      direct: await direct(stage, model),
      "Assay, batch": batch(stage, { model }),
      "Assay, single requests": single(stage, { model }),
      "Assay, keyed requests": keyed(stage, { model }),
      ...(await loadPeers(stage, model)),
    });
    // So that the compilers have warmed to everyone's code alike.
    await interleaved(await field("judge-0"), 2, timeOf);
    const times = await interleaved(await field(model), rounds, timeOf);
    table(
      ["", "ms", "Times direct", "Subjects a second"],
      Object.entries(times).map(([name, ms]) => [
        name,
        spread(ms),
        ratio(ms, times.direct),
        SUBJECTS * ratio([1000], ms),
      ]),
    );
    return times;
  });
}

export async function slowModel(): Promise<void> {
  const times = await race("judge-200", 5);
  const limits = {
    "Assay, batch": 1.1,
    "Assay, single requests": 1.3,
    "Assay, keyed requests": 1.3,
  };
  for (const [name, limit] of Object.entries(limits)) {
    atMost(`${name}, times direct`, ratio(times[name], times.direct), limit);
    for (const peer of ["autoevals", "openevals"]) {
      atLeast(`${name}, times as fast as ${peer}`, ratio(times[peer], times[name]), 4);
    }
  }
}

export async function instantModel(): Promise<void> {
  const times = await race("judge-0", 7);
  for (const peer of ["autoevals", "autoevals, one client"]) {
    atLeast(
      `Assay, batch, times the rate of ${peer}`,
      ratio(times[peer], times["Assay, batch"]),
      3,
    );
  }
}
