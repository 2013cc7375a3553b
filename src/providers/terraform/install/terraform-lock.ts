import { readSource } from "../../../hcl/config/files.ts";
import { expressionIn, textIn } from "../../../hcl/config/settings.ts";
import { evaluateConstant } from "../../../hcl/evaluate/evaluate.ts";
import { invalid } from "../../../hcl/fault.ts";
import { parseFile, strictContent } from "../../../hcl/syntax/body.ts";
import { membersOf } from "../../../hcl/values/value.ts";
import { type LockedProvider, TERRAFORM_LOCK_FILE } from "./lock.ts";
import { PLATFORM } from "./machine.ts";
import { parseSource, sourceFor } from "./source.ts";
import { isVersion } from "./versions.ts";

const ENTRY = { required: ["version"], optional: ["constraints", "hashes"] };

/** By canonical source. The file must exist. Settle never writes it. */
export function readTerraformLock(projectDir: string): Map<string, LockedProvider> {
  const body = parseFile(readSource(projectDir, TERRAFORM_LOCK_FILE));
  const { blocks } = strictContent(body, { blocks: { provider: 1 } }, undefined, "a lock file");
  return new Map(
    blocks.map((block): [string, LockedProvider] => {
      const content = strictContent(block.body, ENTRY, block, "a locked provider");
      const [written = "", version, listed] = [
        block.labels[0],
        textIn(content, "version"),
        expressionIn(content, "hashes"),
      ];
      if (!isVersion(version)) throw invalid(block, "A locked provider has a version such as 1.2.3");
      const hashes = listed ? membersOf(evaluateConstant(listed)).map(({ data }) => String(data)) : [];
      return [
        sourceFor(written).address,
        { version, hashes: { [PLATFORM]: hashes }, terraformHost: parseSource(written).host },
      ];
    }),
  );
}
