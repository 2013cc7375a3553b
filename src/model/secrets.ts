/** The secret texts that a run has met, so that an echo of one can be recognised anywhere. */
export interface SecretRegistry {
  add(text: string): void;
  appearsIn(text: string): boolean;
  mask(text: string): string;
}

export const MASK = "[secret]";
