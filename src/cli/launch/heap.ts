const LONG_RUN = 2000;

/**
 * On a machine with memory to spare, V8 lets the heap grow to four times what is live, which for a large stack is
 * gigabytes. It also drops the bytecode of what has not run lately, which the cache would then be saved without.
 * Changing a V8 flag invalidates cached bytecode, Node's own too. So the flags are set only once a run has proved
 * long, and are reset before the cache is saved.
 */
export function restrainHeapOfLongRun(): void {
  const restrain = async (): Promise<void> => {
    const { setFlagsFromString } = await import("node:v8");
    setFlagsFromString("--heap-growing-percent=50 --no-flush-bytecode");
    process.prependOnceListener("exit", () => setFlagsFromString("--heap-growing-percent=0 --flush-bytecode"));
  };
  setTimeout(restrain, LONG_RUN).unref();
}
