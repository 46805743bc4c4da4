// Which versions of dsh there are to run, and where each is installed.
import { readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { join } from 'node:path'

/** The version that npm has whole. `npm start` runs it. */
export const NPM_VERSION = '0.1.0-rc.8'
/** The version that most users have. All end-to-end tests run on it. */
export const MAIN_VERSION = '0.2.1-rc.2'
/** These are unpacked from DeepSeek's wheel, which names them in Python's way. */
export const WHEELS: Record<string, string> = { [MAIN_VERSION]: '0.2.1rc2', '0.1.5-rc.1': '0.1.5rc1' }

/** A version or a dist-tag of dsh to run in place of the usual ones. */
export const chosenVersion: string | undefined = process.env.DSH_VERSION || undefined
export const testedVersions: string[] = chosenVersion ? [chosenVersion] : [...Object.keys(WHEELS), NPM_VERSION]

/** Not in the checkout, which may be in the temporary directory: bubblewrap hides that from the agent's commands. */
export const USER_CACHE: string = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'dsh-filesnap-timeline')

export const harnessDir = (version: string): string => join(USER_CACHE, 'dsh', version)

/** The lines of dsh whose HTTP APIs differ. Whatever is newer counts as the last. */
export type Line = '0.1.0' | '0.1.5' | '0.2'

export interface Harness {
  bin: string
  line: Line
  /** The version of the welcome notice, whose dialog covers the page until it is marked as read. */
  welcomeNotice: string | undefined
}

export function installedHarness(version: string): Harness {
  const bin = realpathSync(join(harnessDir(version), 'node_modules/@deepseek-ai/dsh/lib/bin.js'))
  const installed = (JSON.parse(readFileSync(join(bin, '../../package.json'), 'utf8')) as { version: string }).version
  const webApp = createRequire(bin).resolve('@deepseek-ai/dsh-web-app')
  const welcome = readFileSync(createRequire(webApp).resolve('@deepseek-ai/dsh-client-ui-settings-models/client'))
  return {
    bin,
    line: (['0.1.0', '0.1.5'] as const).find((line) => installed.startsWith(line)) ?? '0.2',
    welcomeNotice: /WELCOME_NOTICE_VERSION = "(.+?)"/.exec(welcome.toString())?.[1],
  }
}
