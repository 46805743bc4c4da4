import { quote } from 'shlex'

/** A program and its arguments, as a line for dsh's shell. */
export function toShellLine(words: string[]): string {
  if (process.platform !== 'win32') return words.map(quote).join(' ')
  // PowerShell doubles a quote within quotes, and takes a quoted program for a string unless `&` comes first.
  const line = words.map((word) => (quote(word) === word ? word : `'${word.replaceAll("'", "''")}'`)).join(' ')
  return line.startsWith("'") ? `& ${line}` : line
}
