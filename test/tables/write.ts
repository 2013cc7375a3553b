// npm run tables: rewrites the figures in the manual.
import { writeFileSync } from "node:fs";
import { CLOUDS, openCloud } from "./clouds.ts";
import { coverageOf, PAGE, pageOf } from "./coverage.ts";

const clouds = await Promise.all(CLOUDS.map(openCloud));
writeFileSync(PAGE, pageOf(clouds.map(coverageOf)));
