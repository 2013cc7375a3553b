import { dirname, isAbsolute, join, resolve } from "node:path";
import { attempt } from "../../support/attempt.ts";
import type { Ingredients } from "./ingredients.ts";

/** esbuild's default `resolveExtensions`. */
const EXTENSIONS = [".tsx", ".ts", ".jsx", ".js", ".css", ".json"];
const CONFIGS = ["tsconfig.json", "jsconfig.json"];
const CONFIG_DIR = /\$\{configDir\}/;
const YARN_MANIFESTS = [".pnp.cjs", ".pnp.js", ".pnp.data.json"];
const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const STRING_OR_TRAILING_COMMA = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

type Json = Readonly<Record<string, unknown>>;

interface Tsconfig {
  readonly folder: string;
  readonly options: Json;
}

/**
 * Notes every path that could decide an import, since esbuild reports only the one that won. It ignores priorities and
 * conditions, and so notes too many: that can cost a compilation, where one too few would run old code.
 */
export class ImportSearch {
  readonly #manifests = new Map<string, Json>();
  readonly #tsconfigs = new Map<string, readonly Tsconfig[]>();

  constructor(private readonly ingredients: Ingredients) {}

  noteSource(path: string): void {
    this.ingredients.read(path);
    this.#settingsOf(dirname(path));
  }

  /** Gives the real paths of the files that `specifier` could mean in the folder `from`. */
  noteImport(specifier: string, from: string): string[] {
    const targets = isPath(specifier)
      ? [resolve(from, specifier)]
      : [...this.#aliases(specifier, from), ...this.#packageTargets(specifier, from)];
    return targets.flatMap((target) => this.#filesAt(target));
  }

  /** The files that a path stands for: with an extension added or changed, or as a folder. */
  #filesAt(path: string): string[] {
    const candidates = spellings(path);
    if (this.ingredients.find(path)?.kind === "folder") {
      const mains = strings(this.#manifest(join(path, "package.json")).main).map((main) => resolve(path, main));
      candidates.push(...mains.flatMap(spellings), ...[path, ...mains].flatMap((at) => spellings(join(at, "index"))));
    }
    return this.#existing(candidates);
  }

  #existing(paths: readonly string[]): string[] {
    return paths.flatMap((path) => {
      const found = this.ingredients.find(path);
      return found?.kind === "file" ? [found.real] : [];
    });
  }

  /** Where `baseUrl` and `paths` lead. */
  #aliases(specifier: string, from: string): string[] {
    return foldersFrom(from).flatMap((folder) => {
      const chain = this.#tsconfigsIn(folder);
      const locate = (base: string, path: string): string => resolve(base, path.split(CONFIG_DIR).join(folder));
      const baseUrls = chain.flatMap((config) =>
        strings(config.options.baseUrl).map((url) => locate(config.folder, url)),
      );
      const mapped = chain.flatMap((config) =>
        mappedBy(config.options.paths, specifier).flatMap((path) =>
          [config.folder, ...baseUrls].map((base) => locate(base, path)),
        ),
      );
      return [...mapped, ...baseUrls.map((base) => join(base, specifier))];
    });
  }

  /** Where `imports`, a package's own name and each `node_modules` lead. */
  #packageTargets(specifier: string, from: string): string[] {
    const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
    const exportedBy = (root: string): string[] => {
      const { exports } = this.#manifest(join(root, "package.json"));
      const hasSubpaths = Object.keys(asJson(exports)).some((key) => key.startsWith("."));
      const targets = mappedBy(hasSubpaths ? exports : { ".": exports }, `.${specifier.slice(name.length)}`);
      return targets.map((target) => join(root, target));
    };
    return foldersFrom(from).flatMap((folder) => {
      const manifest = this.#manifest(join(folder, "package.json"));
      const targets = mappedBy(manifest.imports, specifier).flatMap((target) => {
        if (isPath(target)) return [join(folder, target)];
        return specifier.startsWith("#") && !target.startsWith("#") ? this.#packageTargets(target, folder) : [];
      });
      if (manifest.name === name) targets.push(...exportedBy(folder));
      const modules = join(folder, "node_modules");
      if (this.ingredients.find(modules)) targets.push(join(modules, specifier), ...exportedBy(join(modules, name)));
      return targets;
    });
  }

  /** The files that say how the sources in a folder are compiled. */
  #settingsOf(from: string): void {
    for (const folder of foldersFrom(from)) {
      this.#manifest(join(folder, "package.json"));
      this.#tsconfigsIn(folder);
      // Under Yarn's Plug'n'Play, imports follow rules of its own.
      if (YARN_MANIFESTS.some((name) => this.ingredients.find(join(folder, name)))) this.ingredients.complete = false;
    }
  }

  /** A folder's own config, and all that it extends. */
  #tsconfigsIn(folder: string): readonly Tsconfig[] {
    const known = this.#tsconfigs.get(folder);
    if (known) return known;
    const chain: Tsconfig[] = [];
    // Iterating a set also visits what is added meanwhile, and only once, so a cycle ends.
    const files = new Set(CONFIGS.map((name) => join(folder, name)));
    for (const file of files) {
      const found = this.ingredients.find(file);
      if (!found) continue;
      files.add(found.real);
      const config = this.#manifest(file);
      chain.push({ folder: dirname(file), options: asJson(config.compilerOptions) });
      for (const base of strings(config.extends)) {
        const targets = isPath(base) ? [resolve(dirname(file), base)] : this.#packageTargets(base, dirname(file));
        const candidates = targets.flatMap((target) => this.#configsAt(target));
        for (const path of this.#existing(candidates)) files.add(path);
      }
    }
    this.#tsconfigs.set(folder, chain);
    return chain;
  }

  /** What `extends` may mean by a path. A package can name its config in the `tsconfig` field of its manifest. */
  #configsAt(path: string): string[] {
    const named = strings(this.#manifest(join(path, "package.json")).tsconfig).map((name) => resolve(path, name));
    return [path, ...named].flatMap((at) => [at, `${at}.json`, join(at, "tsconfig.json")]);
  }

  /** A JSON file, which may have comments and trailing commas. Empty if there is none. */
  #manifest(path: string): Json {
    const known = this.#manifests.get(path);
    if (known) return known;
    const text = this.ingredients.read(path)?.toString().trim() || "{}";
    const parsed = attempt((): unknown =>
      JSON.parse(text.replace(STRING_OR_COMMENT, "$1").replace(STRING_OR_TRAILING_COMMA, "$1")),
    );
    if (parsed === undefined) this.ingredients.complete = false;
    const manifest = asJson(parsed);
    this.#manifests.set(path, manifest);
    return manifest;
  }
}

export function isPath(specifier: string): boolean {
  return /^\.\.?($|[\\/])/.test(specifier) || isAbsolute(specifier);
}

/** TypeScript lets `./a.js` name `a.ts`, and likewise for `.jsx`, `.mjs` and `.cjs`. */
function spellings(path: string): string[] {
  const sources = [path.replace(/\.([cm]?)jsx?$/, ".$1ts"), path.replace(/\.jsx?$/, ".tsx")];
  return [path, ...EXTENSIONS.map((extension) => path + extension), ...sources];
}

/** Every target that `paths`, `imports` or `exports` has for a name. A key may hold one `*`. */
function mappedBy(map: unknown, name: string): string[] {
  return Object.entries(asJson(map)).flatMap(([key, targets]) => {
    const [prefix = "", suffix] = key.split("*");
    if (suffix === undefined) {
      if (key === name) return strings(targets);
      return key.endsWith("/") && name.startsWith(key) ? strings(targets).map((to) => to + name.slice(key.length)) : [];
    }
    if (!name.startsWith(prefix) || !name.endsWith(suffix)) return [];
    const matched = name.slice(prefix.length, name.length - suffix.length);
    return strings(targets).map((target) => target.replaceAll("*", () => matched));
  });
}

/** The strings in a value, however deep in lists and conditions. */
function strings(value: unknown): string[] {
  return typeof value === "string" ? [value] : Object.values(asJson(value)).flatMap(strings);
}

function asJson(value: unknown): Json {
  return typeof value === "object" && value !== null ? (value as Json) : {};
}

/** A folder, and those above it. */
function foldersFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersFrom(dirname(folder))];
}
