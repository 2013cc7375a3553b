/** Asks once for each key, also while the answer is on its way. A failure is not remembered. */
export class Memo<T> {
  private readonly answers = new Map<string, Promise<T>>();

  get(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.answers.get(key);
    if (known) return known;
    const answer = ask();
    this.answers.set(key, answer);
    answer.catch(() => this.answers.delete(key));
    return answer;
  }

  clear(): void {
    this.answers.clear();
  }
}
