// What this dsh has and lacks. Only 0.1.0 can be installed for tests; the later lines are handled by feature.
import type { Context } from '@deepseek-ai/cordis'
import * as session from '@deepseek-ai/dsh-session'
import { PACKAGE_NAME, type ShellFeature } from '../../shared/rpc.ts'
import type { Finding } from '../../shared/store.ts'
import { LAST_FORKABLE_FORMAT } from './forks.ts'
import type { LaterSessionQuery } from './dsh-types.ts'

const WITHOUT = {
  sessionQuery: 'only open conversations can be rewound, and forks that were never opened are not seen',
  commands: '/rewind and /redo cannot be typed in the browser',
  fs: 'edits outside the workspace are not recorded',
  jobs: 'background jobs do not hold back a restore',
}
const WITHOUT_IN_BROWSER = {
  sessionProjections: 'other plugins get no "filesnap" projection',
  webServer: 'the browser cannot load the timeline and the preview',
}
const WITHOUT_IN_SHELL: Record<ShellFeature, string> = {
  conversationEvents: 'the chat has no rewind row above each prompt',
  commandUi: 'a bare /rewind lists the turns and opens no picker',
  navigation: 'a rewind does not open its fork, which is in the sidebar',
  'shell.overlay': 'previews and the store panel cannot open, and only typed commands restore',
  'conversation.view': 'there is no Timeline tab',
  'conversation.chat.node': 'the chat has no rewind row above each prompt',
  'conversation.chat.assistant-actions': 'answers have no rewind button',
  'conversation.session.header.utilities': 'the header has no Redo and no Store',
  'conversation.input.dock': 'there are no banners, and a rewound prompt does not return to the composer',
}

const warning = (code: string, message: string): Finding => ({ level: 'warning', code, message })

export const shellFinding = (feature: ShellFeature): Finding =>
  warning('dsh-feature', `This dsh's web shell has no "${feature}", so ${WITHOUT_IN_SHELL[feature]}.`)

export function featureFindings(ctx: Context, format: number = session.SESSION_FORMAT_VERSION): Finding[] {
  const needs = Object.entries({ ...WITHOUT, ...(ctx.get('connection') && WITHOUT_IN_BROWSER) })
  const findings = needs
    .filter(([service]) => !ctx.get(service))
    .map(([service, effect]) => warning('dsh-feature', `This dsh has no "${service}" service, so ${effect}.`))
  if (format > LAST_FORKABLE_FORMAT) {
    findings.push(
      warning('dsh-feature', 'This dsh does not let a plugin fork, so a typed rewind needs --files or --into.'),
    )
  }
  const later = format !== 0 || (ctx.get('sessionQuery') as LaterSessionQuery | undefined)?.observeSession !== undefined
  const untried =
    'This dsh is newer than 0.1.0. The plugin is written for 0.1.5 and 0.2 too, but has not been run on them.'
  findings.push(
    later
      ? warning('dsh-untested', untried)
      : { level: 'ok', code: 'dsh', message: 'This is the 0.1.0 line of dsh, which the plugin is tested on.' },
  )
  return findings
}

/** Other rewind plugins that are switched on. Two of them would capture, and restore, behind each other's back. */
export function rivals(ctx: Context): string[] {
  const entries = [...(ctx.get('loader')?.entries() ?? [])]
  const names = entries
    .filter((entry) => /filesnap|rewind/i.test(entry.options.name) && !entry.disabled)
    .map(({ options }) => options.name)
  // A local file is the user's own code, and is more likely to use the service than to compete with it.
  return names.filter(
    (name) => name !== PACKAGE_NAME && /^(@[\w.-]+\/)?(dsh-filesnap|[\w.-]*rewind[\w.-]*)(\/|$)/i.test(name),
  )
}
