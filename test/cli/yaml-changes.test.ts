import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { parse } from "yaml";
import { stepBody } from "../../src/cli/render/step.ts";
import { step, text, UNKNOWN } from "./samples.ts";

const shown = (changes: object[]) => text(stepBody(step("app/k8s.Deployment:web", "update", { changes })));

test("a Kubernetes object's changes are laid out as its manifest is", () => {
  const container = ["spec", "template", "spec", "containers", 0];
  const changes = [
    { path: ["metadata", "labels", "app.kubernetes.io/version"], before: "1.0", after: UNKNOWN },
    { path: ["spec", "replicas"], before: 6 },
    { path: [...container, "image"], before: "web:1", after: "web:2" },
    {
      path: [...container, "env"],
      before: [{ name: "A", value: "no" }],
      after: [
        { name: "A", value: "no" },
        { name: "B", value: { $secret: true } },
      ],
    },
    { path: ["spec", "selector"], after: { matchLabels: { app: "web" } }, forcesReplacement: true },
    { path: ["data", "conf"], before: "a\nb\n", after: "a\nc\n" },
  ];
  assert.equal(
    `\n${shown(changes)}`,
    `
  metadata:
    labels:
~     app.kubernetes.io/version: "1.0" -> (known later)
  spec:
-   replicas: 6
    template:
      spec:
        containers[0]:
~         image: web:1 -> web:2
~         env:
            - name: A
              value: "no"
+           - name: B
+             value: [secret]
+   selector:  # forces replacement
+     matchLabels:
+       app: web
  data:
~   conf: |
      a
-     b
+     c`,
  );
});

test("what is added reads back as the same YAML", () => {
  const word = fc.oneof(
    fc.constantFrom("no", "1", "1e3", "a: b", "a #b", "-", "~", "", "a:", "null"),
    fc.stringMatching(/^[ -Z^-z]{0,8}$/),
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 2 },
      word,
      fc.integer(),
      fc.boolean(),
      fc.array(tie("tree"), { maxLength: 3 }),
      fc.dictionary(word, tie("tree"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const readsBack = fc.property(tree, (after) => {
    assert.deepEqual(parse(shown([{ path: ["spec"], after }]).replace(/^\+ /gm, "")), { spec: after });
  });
  fc.assert(readsBack, { seed: 1, numRuns: 300 });
});
