// Stands in for the product under test: a question on standard input, an answer on standard output.
import { text } from "node:stream/consumers";

const ANSWERS = [
  [/open/i, "We are open Monday to Friday, from nine to five."],
  [/deliver|parcel/i, "Delivery takes three working days. The tracking link is in your receipt."],
  [/return/i, "You can return anything unworn within 30 days."],
  [/refund|card/i, "I have passed this to Billing, who will write to you today."],
  [/password/i, "Ask for a reset link on the sign-in page."],
];

const question = await text(process.stdin);
const known = ANSWERS.find(([topic]) => topic.test(question));
console.log(known?.[1] ?? "I do not know, so I have asked a colleague to answer you.");
