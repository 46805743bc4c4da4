// Splits a shell line into its simple commands, well enough to judge them. Nothing here is ever run.

export interface SimpleCommand {
  /** The program and its arguments, without quotes. */
  words: string[]
  /** The files that its output is redirected to. */
  writes: string[]
  /** The same words as they were typed. */
  typed: string[]
  /** What stands between it and the command before, such as `&&` or `|`. */
  joint: string
}

const TOKEN =
  /#[^\n]*|(?<duplicate>\d*[<>]&[\d-]+)|(?<output>(?:\d*|&)>[>|&]?)|(?<input>\d*<+)|(?<separator>[;&|()\n])|(?<word>(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)/gs
const QUOTED = /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs

/** The body of a here-document reads as more commands, which can only make a line seem to do more. */
export function simpleCommands(line: string): SimpleCommand[] {
  let command: SimpleCommand = { words: [], writes: [], typed: [], joint: '' }
  const commands = [command]
  let next: string[] = command.words
  for (const { groups = {} } of line.replaceAll('\\\n', ' ').matchAll(TOKEN)) {
    if (groups.separator) {
      const joint = (isEmpty(command) ? command.joint : '') + groups.separator
      commands.push((command = { words: [], writes: [], typed: [], joint }))
    }
    if (groups.word && next === command.words) command.typed.push(groups.word)
    if (groups.word) next.push(groups.word.replace(QUOTED, '$1$2$3'))
    next = groups.output ? command.writes : groups.input ? [] : command.words
  }
  return commands.filter((command) => !isEmpty(command))
}

const isEmpty = ({ words, writes }: SimpleCommand): boolean => words.length + writes.length === 0
