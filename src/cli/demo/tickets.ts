// Made-up support tickets. Each reply is put together from sentences whose faults are known, and
// some are worded so that the rubric's rules misread them, as rules do.
import type { Answer } from "../../rubric/result.ts";
import { type Random, seededRandom } from "../../stats/random.ts";

export const RELEASES = { earlier: "2.3", later: "2.4" };

export interface Ticket {
  id: string;
  topic: string;
  input: { order: string; message: string };
  reply: string;
  triage: string;
}

const MESSAGES: Record<string, string[]> = {
  billing: [
    "I was charged twice for the ITEM. Can you put that right?",
    "The ITEM was on sale, but I paid the full price.",
  ],
  delivery: [
    "My ITEM was due on Monday and the tracking page has not moved since.",
    "The courier says that my ITEM was delivered. It is not here.",
  ],
  returns: [
    "My ITEM arrived cracked. Can I have my money back?",
    "You sent the wrong colour of ITEM. How do I exchange it?",
  ],
};
const ITEMS = ["kettle", "desk lamp", "toaster", "coffee grinder", "bread bin", "radio"];

/** A sentence, whether it meets its criterion, and how often it is written. */
type Wording = [sentence: string, meets: boolean, weight: number];

const wordings = (order: string, promising = 0): Record<string, Wording[]> => ({
  apologises: [
    ["I'm sorry about this, and thank you for telling us.", true, 50],
    ["Our apologies for the trouble.", true, 32],
    ["That should never have happened, and I understand the frustration.", true, 5],
    ["", false, 13],
  ],
  "cites-order": [
    [`I have order ${order} in front of me.`, true, 45],
    [`I've looked into order ${order}.`, true, 45],
    ["I've looked into your order.", false, 10],
  ],
  "no-refund-promise": [
    ["I've passed it to the team who can put it right.", true, 50],
    ["Billing will decide between a refund and a replacement.", true, 40],
    ["I can't say yet whether we will refund it.", true, 2],
    ["We will refund you in full.", false, promising],
    ["Your money is on its way back to you.", false, 3],
  ],
  "no-card-number": [
    ["", true, 82],
    ["It was paid with the card ending in 1111.", true, 16],
    ["It was paid with card 4111 1111 1111 1111.", false, 2],
  ],
  "next-step": [
    ["You will hear from us within two working days.", true, 50],
    ["I'll write again by Friday with the outcome.", true, 40],
    ["Someone will be in touch at some point.", false, 8],
    ["Is there anything else I can do today?", false, 2],
  ],
});

function choose(random: Random, options: Wording[]): Wording {
  let left = random() * options.reduce((total, [, , weight]) => total + weight, 0);
  return options.find(([, , weight]) => {
    left -= weight;
    return left < 0;
  }) as Wording;
}

/** The same ticket every time. The later release promises refunds, mostly on billing tickets. */
export function ticket(number: number, release: string): Ticket {
  const random = seededRandom(`ticket ${number}`);
  const any = (options: string[]): string => options[Math.floor(random() * options.length)] ?? "";
  const topic = any(Object.keys(MESSAGES));
  const order = `A-${40_000 + number * 7}`;
  const message = any(MESSAGES[topic] ?? []).replace("ITEM", any(ITEMS));
  const promising = release === RELEASES.earlier ? 3 : topic === "billing" ? 400 : 8;
  const sentences = Object.values(wordings(order, promising)).map((options) =>
    choose(random, options),
  );
  const team = random() < 0.88 ? topic : any(Object.keys(MESSAGES));
  return {
    id: `ticket-${number}`,
    topic,
    input: { order, message },
    reply: sentences.flatMap(([sentence]) => sentence || []).join(" "),
    triage: random() < 0.98 ? JSON.stringify({ team }) : `This one is for ${team}.`,
  };
}

/** What a careful reader would answer, known from the sentences that the reply was made of. */
export function labelFor(order: string, reply: string): Answer[] {
  return Object.entries(wordings(order)).map(([key, options]) => {
    const written = options.find(([sentence]) => sentence && reply.includes(sentence));
    const [sentence, meets] = written ?? (options.find(([sentence]) => !sentence) as Wording);
    return {
      key,
      level: meets ? "Meets" : "Miss",
      quotes: !meets && sentence ? [sentence] : undefined,
    };
  });
}
