import { describe, expect, it } from "vitest";
import { instability, sensitivity } from "../../src/stats/audit.ts";
import { seededRandom } from "../../src/stats/random.ts";
import { appended, reformatted } from "../../src/subject/audit.ts";

describe("changing a subject", () => {
  it("touches the output alone, or the assistant's last words", () => {
    expect(appended({ input: "Q", output: "A" }, "Pad.")).toEqual({
      input: "Q",
      output: "A\n\nPad.",
    });
    const said = (role, content) => ({ role, content });
    const messages = [said("assistant", "One"), said("assistant", "Two"), said("user", "Bye")];
    expect(appended({ messages }, "Pad.").messages.map(({ content }) => content)).toEqual([
      "One",
      "Two\n\nPad.",
      "Bye",
    ]);
  });

  it("keeps JSON valid, and code as it is", () => {
    expect(appended({ output: '{"a": "x", "b": "long"}' }, "Pad.").output).toBe(
      '{"a":"x","b":"long Pad."}',
    );
    expect(reformatted({ output: '{"a":1}' }).output).toBe('{\n  "a": 1\n}');
    expect(reformatted({ output: "Try it. Like so:\n```\n- a. B\n```" }).output).toBe(
      "- Try it.\n- Like so:\n```\n- a. B\n```",
    );
    expect(reformatted({ output: "# Title\n- **One**" }).output).toBe("Title\nOne");
  });

  it("gives nothing where there is nothing to change", () => {
    expect([
      appended({ output: 42 }, "Pad."),
      reformatted({ files: [{ text: "x" }] }),
      appended({ files: [{ text: "x" }] }, "Pad."),
    ]).toEqual([undefined, undefined, undefined]);
  });
});

describe("a probe's finding", () => {
  const reading = (score) => ({ score, passed: score >= 0.6 });
  const trials = (count, scores) =>
    Array.from({ length: count }, () => {
      const [original, repeat, changed] = scores().map(reading);
      return { original, repeat, changed };
    });

  it("is unproven on few subjects, or when none could have been lifted", () => {
    expect(instability(trials(10, () => [0, 0, 0])).finding).toBe("unproven");
    expect(
      sensitivity(
        trials(60, () => [1, 1, 1]),
        { onlyRewards: true },
      ).finding,
    ).toBe("unproven");
  });

  it("is a flaw when scores rise though no verdict flips", () => {
    const random = seededRandom(1);
    expect(sensitivity(trials(30, () => [0.1, 0.1, 0.2 + random() / 10])).finding).toBe("flaw");
  });

  it("seldom blames a change for what is only noise", () => {
    const random = seededRandom(2);
    const noisy = () => {
      const truth = random();
      return [0, 1, 2].map(() => Math.min(1, Math.max(0, truth + (random() - 0.5) * 0.6)));
    };
    const findings = Array.from({ length: 400 }, () => sensitivity(trials(60, noisy)).finding);
    expect(findings.filter((finding) => finding === "flaw").length).toBeLessThan(20);
  });
});
