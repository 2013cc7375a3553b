import assert from "node:assert/strict";
import { test } from "node:test";
import { Component, expand } from "../../src/index.ts";
import { File } from "../../src/providers/local/index.ts";
import { InlineProject, needs, Project } from "../support/index.ts";

const appending =
  (text: string) =>
  ({ inputs }) => ({ inputs: { ...inputs, content: inputs.content + text } });

test("transforms reach everything in a group, innermost first, and nothing outside it", async () => {
  const project = new InlineProject();
  const shared = { content: "-" };
  await project.up(() => {
    const editsInVain = ({ inputs }) => void Object.assign(inputs, { content: "edited" });
    const outer = new Component("t", "outer", { transforms: [appending("outer"), editsInVain] });
    const parent = new Component("t", "inner", { parent: outer, transforms: [appending("inner,")] });
    new File("a", { ...shared, path: "a" }, { parent, transforms: [appending("own,")] });
    expand("scope", 1, () => new File("b", { ...shared, path: "b" }), { parent: outer });
    new File("c", { ...shared, path: "c" });
  });
  assert.deepEqual(
    ["a", "b", "c"].map((name) => project.read(name)),
    ["-own,inner,outer", "-outer", "-"],
  );
});

test("a transform's options are laid over the resource's", async () => {
  const project = new InlineProject();
  await project.up(() => {
    const parent = new Component("t", "t", { transforms: [() => ({ options: { retainOnDelete: true } })] });
    new File("a", { path: "a", content: "a" }, { parent, protect: true });
  });
  assert.match((await project.attempt("up", () => {})).errors, /protected/);
  await project.up(() => {
    const parent = new Component("t", "t", { transforms: [() => ({ options: { retainOnDelete: true } })] });
    new File("a", { path: "a", content: "a" }, { parent });
  });
  await project.destroy();
  assert.equal(project.read("a"), "a");
});

test("a mistaken transform is an error", async () => {
  const cases: [unknown, RegExp][] = [
    ["text", /transforms must be a list of functions/],
    [async () => {}, /is async/],
    [({ inputs }) => inputs, /returned "path"/],
    [() => ({ options: { protct: true } }), /mean "protect"/],
    [() => ({ options: { parent: new Component("t", "t") } }), /cannot set the option parent/],
  ];
  for (const [transform, expected] of cases) {
    const program = () => void new File("a", { path: "a", content: "" }, { transforms: [transform as any] });
    assert.match((await new InlineProject().attempt("preview", program)).errors, expected);
  }
});

test(
  "transforms reach every instance in a module, with its computed arguments",
  needs("hashicorp/random", "hashicorp/local"),
  async () => {
    const project = new Project({
      "site/main.tf": `resource "random_integer" "n" {
        min = 2
        max = 2
      }
      resource "local_file" "page" {
        count    = random_integer.n.result
        filename = "out/\${count.index}"
        content  = "page \${count.index}"
      }`,
      "infra.ts": `import { terraformModule } from "settle-iac/terraform";
      terraformModule("./site", "site", {}, { transforms: [({ type, address, inputs }) => {
        if (type !== "local_file") return;
        const content = inputs.content.apply((text) => text.toUpperCase() + " " + address);
        return { inputs: { ...inputs, content }, options: { retainOnDelete: true } };
      }] });`,
    });
    await project.ok(["up", "--yes"]);
    await project.ok(["preview", "--detailed-exitcode"]);
    await project.ok(["destroy", "--yes"]);
    assert.deepEqual(
      [project.read("out/0"), project.read("out/1")],
      ["PAGE 0 site/local_file:page.0", "PAGE 1 site/local_file:page.1"],
    );
  },
);
