import { comment, type Draft, print, quote } from "./code.ts";

const SDK = {
  all: /\ball\(/,
  Component: /new Component\(/,
  config: /\bconfig\.require/,
  interpolate: /\binterpolate`/,
  secret: /\bsecret\(/,
};

export const SDK_NAMES: readonly string[] = Object.keys(SDK);

/** How a program gets at one provider's generated classes. */
export interface Import {
  readonly namespace: string;
  readonly specifier: string;
}

/** A whole program: `body`, under the imports that it needs. */
export function programText(header: string, imports: readonly Import[], body: string): string {
  const helpers = Object.entries(SDK).flatMap(([name, use]) => (use.test(body) ? name : []));
  const lines = [
    comment(header),
    ...(helpers.length > 0 ? [`import { ${helpers.join(", ")} } from "settle-iac";`] : []),
    ...imports.map(({ namespace, specifier }) => `import * as ${namespace} from ${quote(specifier)};`),
  ];
  return `${lines.join("\n")}\n\n${body}\n`;
}

export function exportStatement(name: string, variable: string, value: Draft): string {
  const opening = `${variable === name ? "export " : ""}const ${variable} = `;
  const statement = `${opening}${print(value, opening.length)};`;
  return variable === name ? statement : `${statement}\nexport { ${variable} as ${quote(name)} };`;
}
