import type { z } from "zod";
import type { Removed, Requeue, Requeued, Rotation } from "../api/integrations.ts";
import type {
  Sink,
  SinkDelivery,
  SinkDeliveryStatus,
  SinkRequest,
  SinkTrial,
} from "../api/sinks.ts";
import type {
  DeliveryStatus,
  KeptDelivery,
  Source,
  SourceDelivery,
  SourceRequest,
  SourceTrial,
} from "../api/sources.ts";
import type { RubricDefinition } from "./define-rubric.ts";
import { Resource, route } from "./http.ts";

export type SourceInput = Omit<z.input<typeof SourceRequest>, "rubric" | "rubrics"> & {
  rubric?: string | RubricDefinition;
  rubrics?: (string | RubricDefinition)[];
};
export type SinkInput = z.input<typeof SinkRequest>;

type Changes<Input> = { [Field in keyof Input]?: Input[Field] | null };

/** The routes that sources and sinks have in common. */
abstract class Integrations<Input, Shown, Delivery, Status extends string> extends Resource {
  protected abstract readonly base: string;

  create(body: Input): Promise<Shown> {
    return this.http.request("POST", this.base, { body });
  }

  list(): AsyncGenerator<Shown, void> {
    return this.http.paginate(this.base);
  }

  get(name: string): Promise<Shown> {
    return this.http.request("GET", this.base + route`/${name}`);
  }

  /** Each field replaces its old value, and null removes it. */
  update(name: string, body: Changes<Input>): Promise<Shown> {
    return this.http.request("PATCH", this.base + route`/${name}`, { body });
  }

  /** Sets a new secret. The old one stays valid for `graceHours`. */
  rotate(name: string, body: z.input<typeof Rotation>): Promise<Shown> {
    return this.http.request("POST", this.base + route`/${name}/rotate`, { body });
  }

  deliveries(name: string, query: { status?: Status } = {}): AsyncGenerator<Delivery, void> {
    return this.http.paginate(this.base + route`/${name}/deliveries`, query);
  }

  delete(name: string): Promise<Removed> {
    return this.http.request("DELETE", this.base + route`/${name}`);
  }
}

export class Sources extends Integrations<SourceInput, Source, SourceDelivery, DeliveryStatus> {
  protected readonly base = "/v1/sources";

  /** One delivery, with its payload for as long as the payload is kept. */
  delivery(name: string, id: string): Promise<KeptDelivery> {
    return this.http.request("GET", route`/v1/sources/${name}/deliveries/${id}`);
  }

  /** The subjects that a payload would give. Nothing is stored. */
  test(name: string, payload: unknown): Promise<SourceTrial> {
    return this.http.request("POST", route`/v1/sources/${name}/test`, { body: payload });
  }

  /** Tries Failed deliveries again: those in `ids`, or else all. */
  replay(name: string, body: Requeue = {}): Promise<Requeued> {
    return this.http.request("POST", route`/v1/sources/${name}/replay`, { body });
  }
}

export class Sinks extends Integrations<SinkInput, Sink, SinkDelivery, SinkDeliveryStatus> {
  protected readonly base = "/v1/sinks";

  /** Sends a test message to a Slack or webhook sink now, and says whether it arrived. */
  test(name: string): Promise<SinkTrial> {
    return this.http.request("POST", route`/v1/sinks/${name}/test`);
  }

  /** Sends Pending and Failed deliveries now: those in `ids`, or else all. */
  retry(name: string, body: Requeue = {}): Promise<Requeued> {
    return this.http.request("POST", route`/v1/sinks/${name}/retry`, { body });
  }
}
