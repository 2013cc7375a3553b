/** Of one configuration file or template. */
export const MAX_FILE_BYTES: number = 16 * 1024 * 1024;
/** Brackets, blocks, templates and chained operators, one inside another. */
export const MAX_NESTING = 400;
/** Modules inside modules, and templates that render templates. */
export const MAX_CALL_DEPTH = 64;
/** Of the `module` blocks in a whole tree. */
export const MAX_MODULE_CALLS = 10_000;
/** Of one `count` or `for_each`. */
export const MAX_INSTANCES = 100_000;
/** Of all the `count` and `for_each` blocks under one root module. */
export const MAX_ALL_INSTANCES = 500_000;
/** The elements that the loops and functions of one expression may produce. */
export const MAX_STEPS = 5_000_000;
/** A number lies between 10 to the minus this and 10 to this. */
export const MAX_EXPONENT = 10_000;
