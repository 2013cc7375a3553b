import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fromBinary } from "@bufbuild/protobuf";
import {
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FileDescriptorProtoSchema,
  TimestampSchema,
} from "@bufbuild/protobuf/wkt";
import { locateProvider } from "../../src/providers/terraform/install/locate.ts";
import {
  ATTRIBUTE,
  BLOCK,
  FUNCTION,
  IDENTITY_SCHEMA,
  METHODS,
  methodPath,
  SCHEMA,
} from "../../src/providers/terraform/plugin/messages.ts";
import { Plugin } from "../../src/providers/terraform/plugin/plugin.ts";
import { decodeMessage, encodeMessage } from "../../src/providers/terraform/plugin/protobuf.ts";
import { hermeticEnv, needs, tempDir } from "../support/index.ts";

/** What each of our field types may be in the provider's own descriptor. A message may be kept as bytes. */
const KINDS = { string: ["STRING", "BYTES"], bytes: ["BYTES", "MESSAGE"], bool: ["BOOL"], int: ["INT64", "ENUM"] };

async function descriptorOf(t, source) {
  const project = { projectDir: tempDir(), env: hermeticEnv() };
  const plugin = await Plugin.start(await locateProvider(source, project), project);
  t.after(() => plugin.close());
  const question = encodeMessage({ symbol: [4, "string"] }, { symbol: `tfplugin${plugin.protocol}.Provider` });
  const [reply] = await plugin.channel.call("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", question);
  const { found } = decodeMessage({ found: [4, { files: [1, "bytes", "repeated"] }] } as const, reply);
  return { protocol: plugin.protocol, file: fromBinary(FileDescriptorProtoSchema, found!.files![0]) };
}

function messageAt(file, name) {
  if (name === ".google.protobuf.Timestamp") return TimestampSchema.proto;
  const [, , ...steps] = name.split(".");
  return steps.reduce(
    (scope, step) => (scope.messageType ?? scope.nestedType).find((message) => message.name === step),
    file,
  );
}

function mismatches(file, ours, name) {
  return Object.entries<any>(ours).flatMap(([field, [number, type, repeated]]) => {
    const theirs = messageAt(file, name).field.find((candidate) => candidate.name === field);
    // Too new for some of the lab's binaries.
    if (!theirs && field === "deprecation_message") return [];
    const kind = FieldDescriptorProto_Type[theirs?.type];
    const agrees =
      theirs?.number === number &&
      (theirs.label === FieldDescriptorProto_Label.REPEATED) === Boolean(repeated) &&
      (typeof type === "string" ? KINDS[type].includes(kind) : kind === "MESSAGE");
    if (!agrees) return [`${name}.${field}`];
    return typeof type === "string" ? [] : mismatches(file, type, theirs.typeName);
  });
}

for (const [expected, source] of [
  [5, "hashicorp/random"],
  [6, "hashicorp/helm"],
] as const) {
  describe(`protocol ${expected}`, needs(source), () => {
    test(`every method and field agrees with the reflection of ${source}`, async (t) => {
      const { protocol, file } = await descriptorOf(t, source);
      assert.equal(protocol, expected);
      const at = `.tfplugin${protocol}`;
      const pairs: [object, string][] = [
        [SCHEMA, `${at}.Schema`],
        [BLOCK, `${at}.Schema.Block`],
        [ATTRIBUTE[protocol], `${at}.Schema.Attribute`],
        [FUNCTION, `${at}.Function`],
        [IDENTITY_SCHEMA, `${at}.ResourceIdentitySchema`],
      ];
      const { method: methods } = file.service.find(({ name }) => name === "Provider")!;
      for (const [name, { request, response }] of Object.entries<any>(METHODS)) {
        const theirs = methods.find((method) => methodPath(name as any, protocol).endsWith(`/${method.name}`));
        assert.ok(theirs, name);
        pairs.push([request, theirs.inputType], [response, theirs.outputType]);
      }
      assert.deepEqual(
        pairs.flatMap(([ours, name]) => mismatches(file, ours, name)),
        [],
      );
    });
  });
}
