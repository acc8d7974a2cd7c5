import type { Job } from "../engine/job.ts";
import { limitsOf, type ModelProfile } from "../models/profile.ts";
import type { Candidate } from "../models/routing.ts";
import { modelProfiles } from "../store/models.ts";
import type { Store } from "../store/store.ts";

const FRESH_FOR_MS = 2000;

/** A job keeps the profiles that it was accepted with, but a limit set since must hold for it too. */
export class CurrentLimits {
  #read?: { at: number; profiles: Promise<ModelProfile[]> };

  async applyTo(store: Store, job: Job): Promise<Job> {
    const { chat, decision, panel } = job.plan.routing;
    const candidates = [...chat, ...decision, ...panel.map(({ candidate }) => candidate)];
    if (candidates.every(({ onDefaultServer }) => onDefaultServer)) return job;
    if (!this.#read || Date.now() - this.#read.at > FRESH_FOR_MS) {
      // Judging goes on while D1 is down, under the limits last known.
      const known = this.#read?.profiles ?? [];
      this.#read = { at: Date.now(), profiles: modelProfiles(store).catch(() => known) };
    }
    const profiles = await this.#read.profiles;
    const limited = (candidate: Candidate): Candidate => {
      const { id, model } = candidate.profile;
      const current = profiles.find((profile) => profile.id === id && profile.model === model);
      if (!current) return candidate;
      // Spending is counted by the prices, which may have come with the cap.
      const prices = { inputPrice: current.inputPrice, outputPrice: current.outputPrice };
      return { ...candidate, profile: { ...candidate.profile, ...limitsOf(current), ...prices } };
    };
    const routing = {
      chat: chat.map(limited),
      decision: decision.map(limited),
      panel: panel.map((seat) => ({ ...seat, candidate: limited(seat.candidate) })),
    };
    return { ...job, plan: { ...job.plan, routing } };
  }
}
