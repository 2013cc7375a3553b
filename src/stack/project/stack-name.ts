export const DEFAULT_STACK = "dev";
/** A name becomes part of file names and object keys. */
export const STACK_NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
