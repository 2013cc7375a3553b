/** The secret texts that a run has met, so that an echo of one can be recognised anywhere. */
export interface SecretRegistry {
  add(text: string): void;
  appearsIn(text: string): boolean;
  /** A match for which `spare` holds is left as it is. */
  mask(text: string, spare?: (match: string) => boolean): string;
}

/** Masks the texts within a value. */
export interface ValueMasker {
  /** `name` is the attribute that holds the text. It is left out where the text is itself a name. */
  mask(text: string, name?: string): string;
}

export const MASK = "[secret]";
