import { stripVTControlCharacters } from 'node:util'

const OUTPUT_LENGTH = 6000

/** The end of what a command has printed so far, as plain text. */
export const withOutput = (earlier: string, text: string): string =>
  stripVTControlCharacters(earlier + text)
    .slice(-OUTPUT_LENGTH)
    .toWellFormed()
