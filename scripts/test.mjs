// With arguments, runs those test files (and passes on flags such as --test-name-pattern).
// Without, sets the clone up and runs them all.
import { mustRun, prepare, sourceFlags } from "./prepare.mjs";

const args = process.argv.slice(2);
if (args.length > 0) {
  const flagsFirst = args.toSorted((a, b) => b.startsWith("--") - a.startsWith("--"));
  mustRun(process.execPath, [...sourceFlags, "--test", "--test-reporter=spec", ...flagsFirst]);
} else {
  prepare({ lab: true });
  mustRun(process.execPath, [...sourceFlags, "scripts/suite.mjs"]);
}
