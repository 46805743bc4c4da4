import { excerpt } from '../../shared/text/format.ts'
import type { ToolUse } from './listeners.ts'
import { wirePath } from '../support/paths.ts'

const toolsNamed = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join('|')})$`)

/** These tools write no file of the workspace. A tool that is in none of these lists counts as a command. */
const WRITES_NOTHING = toolsNamed(
  'read|read_image|glob|grep|skill|load_workspace_dependencies|web_(search|fetch)',
  'todo_write|ask_user_question|exit_plan_mode|(get|create|update)_goal|schedule_\\w+',
  'job_(list|output)|terminal_(list|read)|list_agents|list_subagent_models|team_task_(create|list|get|update)',
  'list_mcp_resources|list_mcp_resource_templates|read_mcp_resource',
  'session_(search|trace)|session_event_(search|trace|read)|cordis_inspect_\\w+',
)
/** The stock tools that write no file themselves. A subagent's own tools come through the hooks one by one. */
const WRITES_INDIRECTLY = toolsNamed(
  'subagent|subagent_fork|spawn_teammate|send_message|interrupt_agent|wait_agent|report|workflow|ralph',
  'job_kill|present|working_directory',
)
const RAISES_INTENTS = toolsNamed('write|edit|str_replace_editor|apply_patch')
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm
const LABEL_LENGTH = 120

export function writesOf(tool: string, args: unknown, declareEdits: boolean): ToolUse['writes'] {
  if (WRITES_NOTHING.test(tool) || (tool === 'str_replace_editor' && Object(args).command === 'view')) return 'nothing'
  if (WRITES_INDIRECTLY.test(tool)) return 'indirectly'
  return declareEdits && RAISES_INTENTS.test(tool) ? 'declared' : 'command'
}

export interface ShellCall {
  command: string
  workdir: string | undefined
  isBackground: boolean
}

export const isShell = (tool: string): boolean => tool === 'bash' || tool === 'pwsh'

/** What a call gives the shell, if the tool is one. */
export function shellCallOf(tool: string, args: unknown): ShellCall | undefined {
  const { command, workdir } = Object(args) as Record<string, unknown>
  if (!isShell(tool) || typeof command !== 'string') return undefined
  return { command, workdir: typeof workdir === 'string' ? workdir : undefined, isBackground: runsInBackground(args) }
}

/** For example `edit src/a.ts` or `bash npm test`. */
export function toolLabel(tool: string, args: unknown, workspace: string): string {
  const { file_path, path, command, pattern, description } = Object(args) as Record<string, unknown>
  const named = tool === 'apply_patch' ? patchedFiles(args) : [file_path ?? (pattern ? undefined : path)]
  const files = named.flatMap((file) => (typeof file === 'string' ? wirePath(workspace, file) : []))
  const detail = files.length > 0 ? files.join(', ') : (command ?? pattern ?? description)
  return excerpt(typeof detail === 'string' ? `${tool} ${detail}` : tool, LABEL_LENGTH)
}

/** What the model says that a call does. The chat shows this in place of a command. */
export function descriptionOf(args: unknown): string | undefined {
  const { description } = Object(args) as Record<string, unknown>
  return typeof description === 'string' && description.trim() ? excerpt(description, LABEL_LENGTH) : undefined
}

/** The patch is the tool's whole input, or one of its arguments. */
function patchedFiles(args: unknown): unknown[] {
  const text =
    typeof args === 'string'
      ? args
      : Object.values(Object(args))
          .filter((value) => typeof value === 'string')
          .join('\n')
  return [...text.matchAll(PATCHED_FILE)].map(([, file]) => file?.trim())
}

/** A shell's command stands alone, as in "changed while `npm test` ran". */
export const authorLabel = (label: string): string => label.replace(/^(bash|pwsh) /, '')

/** A question, or a plan that waits for approval. */
export const asksTheUser = (tool: string): boolean => tool === 'ask_user_question' || tool === 'exit_plan_mode'

/** A model may call a tool with broken JSON. */
export function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

export const runsInBackground = (args: unknown): boolean => Object(args).run_in_background === true
