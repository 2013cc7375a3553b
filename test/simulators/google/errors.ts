import type { ApiError, HttpReply } from "../../support/http.ts";
import { Refusal } from "../server.ts";

/** `code` is what Google calls the reason, such as `notFound`. */
export function errorReply({ status = 400, code, message = code }: ApiError): HttpReply {
  return { status, body: { error: { code: status, message, errors: [{ domain: "global", reason: code, message }] } } };
}

export function refuse(status: number, code: string, message: string): never {
  throw new Refusal(errorReply({ status, code, message }));
}

export const notFound = (id: string) => refuse(404, "notFound", `The resource '${id}' was not found`);
export const alreadyExists = (id: string) => refuse(409, "alreadyExists", `The resource '${id}' already exists`);
