import assert from "node:assert/strict";
import { test } from "node:test";
import { windowsInvocation } from "../../src/providers/kubernetes/connection/windows-command.ts";

const FILES = ["C:\\Cloud SDK\\az.cmd", "C:\\bin\\aws.exe", "C:\\Cloud SDK\\aws.cmd", "C:\\project\\tools\\login.bat"];
const setting = { cwd: "C:\\project", env: { Path: 'C:\\bin;;"C:\\Cloud SDK"', ComSpec: "C:\\Windows\\cmd.exe" } };
const start = (file: string, ...args: string[]) =>
  windowsInvocation({ file, args }, setting, (path) => FILES.includes(path));

test("on Windows a credential plugin that is a batch file starts through cmd.exe", () => {
  assert.deepEqual(start("az", "get token"), {
    file: "C:\\Windows\\cmd.exe",
    args: ["/d", "/e:on", "/v:off", "/s", "/c", '""C:\\Cloud SDK\\az.cmd" "get token""'],
    windowsVerbatimArguments: true,
  });
  assert.equal(start("./tools/login.bat").args.at(-1), '""C:\\project\\tools\\login.bat""');
});

test("an executable that comes first on PATH, or a missing plugin, is left to Node", () => {
  for (const file of ["aws", "absent"]) assert.deepEqual(start(file, "a&b"), { file, args: ["a&b"] });
});

test("a batch file's arguments are not taken for commands or variables", () => {
  assert.equal(
    start("az", 'a"&b', "%PATH%", "C:\\dir\\").args.at(-1),
    '""C:\\Cloud SDK\\az.cmd" "a""&b" "%%cd:~,%PATH%%cd:~,%" "C:\\dir\\\\""',
  );
  assert.throws(() => start("az", "a\nb"), /line break/);
});
