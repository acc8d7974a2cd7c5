import { z } from "zod";

export const SignInLink = z.object({
  url: z.string().describe("Signs one browser in, once, with the scopes of the key that asked."),
  expiresAt: z.string(),
});
export type SignInLink = z.infer<typeof SignInLink>;
