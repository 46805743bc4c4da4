// Splits a shell line into its simple commands, well enough to judge them. Nothing here is ever run.

export interface SimpleCommand {
  /** The program and its arguments, without quotes. */
  words: string[]
  /** The files that its output is redirected to. */
  writes: string[]
}

const TOKEN =
  /#[^\n]*|(?<duplicate>\d*[<>]&[\d-]+)|(?<output>(?:\d*|&)>[>|&]?)|(?<input>\d*<+)|(?<separator>[;&|()\n])|(?<word>(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)/gs
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs

/** The body of a here-document reads as more commands, which can only make a line seem to do more. */
export function simpleCommands(line: string): SimpleCommand[] {
  let command: SimpleCommand = { words: [], writes: [] }
  const commands = [command]
  let next: string[] = command.words
  for (const { groups = {} } of line.replaceAll('\\\n', ' ').matchAll(TOKEN)) {
    if (groups.separator) commands.push((command = { words: [], writes: [] }))
    if (groups.word) next.push(groups.word.replace(QUOTED, '$1$2$3'))
    next = groups.output ? command.writes : groups.input ? [] : command.words
  }
  return commands.filter(({ words, writes }) => words.length + writes.length > 0)
}
