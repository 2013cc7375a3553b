import type { ConnectContext } from "../../model/provider.ts";
import { defineProvider } from "../kit/index.ts";

/** The machine that the run is on. */
export type Machine = Pick<ConnectContext, "projectDir" | "stack" | "env">;

export const local = defineProvider<object, Machine>({ name: "local", config: {}, connect: (_, context) => context });
