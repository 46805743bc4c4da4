// Names what a command runs when it is started through an interpreter or by the path of its script.

interface Interpreter {
  name: RegExp
  /** The options whose value is the next word. */
  takesValue?: RegExp
  /** The options that give the code itself, so that no later word is a script. */
  inline: RegExp
}

const INTERPRETERS: Interpreter[] = [
  {
    name: /^(node|nodejs|tsx|ts-node|bun)$/,
    takesValue: /^(-r|-C|--(require|import|(experimental-)?loader|conditions|env-file|test-(reporter|name-pattern)))$/,
    inline: /^(-[ep]+|--eval|--print)(=|$)/,
  },
  { name: /^(python[\d.]*|pypy\d*|py)$/, takesValue: /^-[WX]$/, inline: /^-[a-zA-Z]?c/ },
  { name: /^php[\d.]*$/, takesValue: /^-[dc]$/, inline: /^-[rBRE]/ },
  { name: /^(ruby|perl)$/, takesValue: /^-[Ir]$/, inline: /^-[a-z]{0,3}[eEi]($|\.)/ },
  { name: /^(ba|da|z)?sh$/, takesValue: /^-[a-z]*o$/, inline: /^-[a-z]*[cs]/ },
]
const EXTENSION = /\.([cm]?[jt]sx?|py|php|phar|rb|pl|sh|bash)$/
/** A package's entry file, whose own name says nothing. */
const PACKAGE_ENTRY =
  /(?:node_modules|site-packages)\/(?:@(?=playwright\/))?([^@/]+)\/(?:.*\/)?(?:cli|bin|index|run|__main__)\.\w+$/
const NAMED_AS_TEST = /^((run|unit)[-_]?)?tests?$|^tests?[-_]|[-_.](tests?|spec)$/
const IN_TEST_FOLDER = /(^|\/)(tests?|spec|__tests__)\/[^/]+$/
/** A script that prepares tests, and so may write. */
const NAMED_AS_HELPER =
  /^(add|build|clean|convert|create|fix|make|migrate|new|prepare|rename|update|write)[-_]|(^|[-_])(gen|(re)?generat(e|or)|setup|seed|fixtures?)([-_]|$)/

/**
 * `node -r x node_modules/mocha/bin/mocha.js a` gives `mocha a`. A script that is named as a test is `test-script`.
 * Any other command comes back as it is.
 */
export function runnerOf(command: string): string {
  const words = command.split(' ')
  const interpreter = INTERPRETERS.find(({ name }) => name.test(words[0]!))
  if (!interpreter && !EXTENSION.test(words[0]!)) return command
  let at = interpreter ? 1 : 0
  for (; interpreter && words[at]?.startsWith('-'); at += interpreter.takesValue?.test(words[at]!) ? 2 : 1) {
    if (interpreter.inline.test(words[at]!)) return command
    if (words[at] === '--test') return ['node', '--test', ...words.slice(1)].join(' ')
  }
  const [script, ...rest] = words.slice(at)
  return script ? [nameOf(script), ...rest].join(' ') : command
}

function nameOf(script: string): string {
  const name = script.replace(/.*\/_?/, '').replace(EXTENSION, '')
  const isTest = (NAMED_AS_TEST.test(name) || IN_TEST_FOLDER.test(script)) && !NAMED_AS_HELPER.test(name)
  return PACKAGE_ENTRY.exec(script)?.[1] ?? (isTest ? 'test-script' : name)
}
