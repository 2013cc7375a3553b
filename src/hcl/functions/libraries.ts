import { createRequire } from "node:module";

interface Libraries {
  bcryptjs: typeof import("bcryptjs");
  "iconv-lite": typeof import("iconv-lite");
  re2js: typeof import("re2js");
  yaml: typeof import("yaml");
}

let load: NodeJS.Require | undefined;

/** Few configurations need any of these, and evaluation cannot wait for an `import()`. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  load ??= createRequire(import.meta.url);
  return load(name);
}
