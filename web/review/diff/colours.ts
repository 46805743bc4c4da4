/** The shell's code colours. Index 0 is plain text. */
export const TOKENS = ['', 'keyword', 'string', 'comment', 'constant', 'function'] as const

/** The syntax colours of one side. Flat arrays cross from a worker far faster than a tree of tokens. */
export interface Colours {
  /** An index into `TOKENS` for each UTF-16 unit of the lines, joined by line feeds. */
  tokens: Uint8Array
  lineStarts: Uint32Array
}
