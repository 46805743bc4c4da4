// Programs start from a small shell that stays. From Node, whose heap is copied for each one, starting a program takes
// longer than some of the operations that are timed.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { join } from 'shlex'
import { TaskError } from '../tools.ts'

const END = crypto.randomUUID()

const env = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }
const shell = spawn('sh', { env, stdio: ['pipe', 'pipe', 'inherit'] })
const lines = createInterface(shell.stdout)[Symbol.asyncIterator]()

/** Returns the program's output, which must be whole lines. One at a time. */
export async function execute(...argv: string[]): Promise<string> {
  shell.stdin.write(`${join(argv)} </dev/null; echo ${END} $?\n`)
  let output = ''
  for (;;) {
    const { value: line = END } = await lines.next()
    if (line === `${END} 0`) return output
    if (line.startsWith(END)) throw new TaskError(`${join(argv)} failed: ${output}`)
    output += `${line}\n`
  }
}

export function endShell(): void {
  shell.stdin.end()
}
