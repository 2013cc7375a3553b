#!/usr/bin/env node
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheDir } from "../../support/cache-dir.ts";
import { runCached } from "./code-cache.ts";
import { type Bundle, entryPoint, loadedEntryPoints } from "./entries.ts";
import { restrainHeapOfLongRun } from "./heap.ts";

const bundle = fileURLToPath(new URL("bundle.cjs", import.meta.url));
const folder = join(cacheDir({ projectDir: ".", env: process.env }), "bytecode");
const kindOfRun = (): string => [process.argv[2], ...loadedEntryPoints].join();
restrainHeapOfLongRun();
entryPoint("cli", () => runCached(bundle, folder, kindOfRun) as Bundle);
