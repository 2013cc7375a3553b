import { SettleError } from "../../model/diagnostic.ts";

export function stillUnknown(): SettleError {
  return new SettleError({
    code: "still-unknown",
    summary: "An input is still unknown although everything that it comes from is ready",
    detail: "A provider returned an unknown value as a result. Nothing was sent.",
  });
}

export function scopeMoved(): SettleError {
  return new SettleError({
    code: "scope-input-changed",
    summary: "The value that this scope was planned from changed during the run",
    detail: "What it declares has been left as it was.",
    next: { text: "Plan it again from the new value:", commands: ["settle up"] },
  });
}
