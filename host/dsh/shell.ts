// Runs the user's command as dsh's own shell tool would, in the workspace or in a copy of it.
import { problem, type Problem } from '../../shared/problem.ts'
import { excerpt } from '../../shared/text/format.ts'
import type { Shell, ShellRun } from './harness.ts'
import { attempt, messageOf, type Refused, refuse } from '../support/refusal.ts'
import { latest } from './choices.ts'
import type { SandboxPolicy, SandboxPolicies, ShellExecutor } from './dsh-types.ts'
import type { Features } from './features.ts'
import type { Sessions } from './sessions.ts'

const UNCONFINED = 'danger-full-access'
/** dsh keeps only the last 64 kB between two reads. */
const READ_OUTPUT_MS = 100

const cannotConfine = (mode: string, cause: Problem): Refused => refuse('sandbox-unusable', { mode, cause })

export function createShell(features: Features, sessions: Sessions): Shell {
  function executor(): ShellExecutor {
    const shell = features.service('shell')
    if (!shell) throw refuse('no-shell')
    return shell as ShellExecutor
  }

  /** The mode is read from the log, since the conversation need not be open. A dsh without a sandbox has no policy. */
  async function policyOf(session: string): Promise<SandboxPolicy | undefined> {
    const { sandboxMode } = executor()
    const logged = latest((await sessions.log(session)).events, 'sandbox/mode')?.data as { mode: string } | undefined
    const policies = features.service('sandboxPolicy') as SandboxPolicies | undefined
    const policy = policies?.resolve({ mode: logged?.mode })
    if (policy && sandboxMode !== undefined) return policy

    const mode = policy?.mode ?? logged?.mode ?? sandboxMode ?? UNCONFINED
    if (mode === UNCONFINED) return undefined
    throw cannotConfine(mode, problem(policy ? 'shell-unconfined' : 'policy-unknown', {}))
  }

  return {
    check: async (session) => void (await policyOf(session)),

    async run(request) {
      const policy = await policyOf(request.session)
      if (request.isConfined && policy?.mode === UNCONFINED) {
        const confined = await attempt(() => runUnder({ ...policy, mode: 'workspace-write' }, request))
        if (confined.ok) return { ...confined.value, wasConfined: true }
        // Full access is often chosen because the machine has no sandbox.
        request.signal.throwIfAborted()
      }
      return runUnder(policy, request)
    },
  }

  async function runUnder(policy: SandboxPolicy | undefined, run: ShellRun): ReturnType<Shell['run']> {
    const { command, folder, workdir = folder, env, signal, onOutput } = run
    const mode = policy?.mode ?? UNCONFINED
    const finished = new AbortController()
    const request = {
      command,
      workdir,
      env,
      signal: AbortSignal.any([signal, finished.signal]),
      // Otherwise dsh ends the command at its own time limit, and it would seem to fail.
      onExpiry: 'none' as const,
      // A copy is writable in place of the workspace.
      sandboxPolicy: policy && { ...policy, workspaceRoot: folder },
    }
    let child
    try {
      const shell = executor()
      const spec = shell.resolve(request)
      child = await ('execute' in shell ? shell.execute(spec) : shell.start(spec))
    } catch (error) {
      signal.throwIfAborted()
      if (mode === UNCONFINED) throw refuse('command-not-started', { cause: messageOf(error) })
      throw cannotConfine(mode, messageOf(error))
    }

    let lastOutput = ''
    const passOn = (): void => {
      const { delta } = child.readOutput()
      if (delta) onOutput((lastOutput = delta))
    }
    const timer = setInterval(passOn, READ_OUTPUT_MS)
    await child.done
    clearInterval(timer)
    passOn()
    // What the command left running must not meet the files that come next.
    finished.abort()

    if (child.sandbox?.runnerFailed) throw cannotConfine(mode, excerpt(lastOutput, 300))
    if (child.exitCode === null && !child.signal && !signal.aborted) {
      throw refuse('command-not-started', { cause: excerpt(lastOutput, 300) })
    }
    return { exitCode: child.exitCode, denied: child.sandbox?.denied || undefined }
  }
}
