/** For a body that may be more than one string can hold. */
export function* linesOf(body: Buffer): Generator<string> {
  for (let start = 0; start < body.length; ) {
    const newline = body.indexOf("\n", start);
    const end = newline < 0 ? body.length : newline;
    yield body.toString("utf8", start, end);
    start = end + 1;
  }
}
