import { excerpt } from '../../shared/text/format.ts'
import type { ToolUse } from '../capture/recorder.ts'
import { wirePath } from '../support/paths.ts'

const WRITES_NOTHING =
  /^(read|read_image|glob|grep|skill|todo_write|ask_user_question|exit_plan_mode|web_(search|fetch)|job_(list|output)|(get|create|update)_goal|schedule_\w+|cordis_inspect_\w+|list_agents)$/
/** The stock tools that write no file themselves. A subagent's own tools come through the hooks one by one. */
const WRITES_INDIRECTLY =
  /^(job_kill|subagent|subagent_fork|send_message|interrupt_agent|wait_agent|present|working_directory|report|workflow|ralph)$/
const RAISES_INTENTS = /^(write|edit|str_replace_editor)$/
const LABEL_LENGTH = 120

export function writesOf(tool: string, args: unknown, declareEdits: boolean): ToolUse['writes'] {
  if (WRITES_NOTHING.test(tool) || (tool === 'str_replace_editor' && Object(args).command === 'view')) return 'nothing'
  if (WRITES_INDIRECTLY.test(tool)) return 'indirectly'
  return declareEdits && RAISES_INTENTS.test(tool) ? 'declared' : 'command'
}

/** For example `edit src/a.ts` or `bash npm test`. */
export function toolLabel(tool: string, args: unknown, workspace: string): string {
  const { file_path, path, command, pattern, description } = Object(args) as Record<string, unknown>
  const file = file_path ?? (pattern ? undefined : path)
  const detail = typeof file === 'string' ? wirePath(workspace, file) : (command ?? pattern ?? description)
  return excerpt(typeof detail === 'string' ? `${tool} ${detail}` : tool, LABEL_LENGTH)
}

/** A shell's command stands alone, as in "changed while `npm test` ran". */
export const authorLabel = (label: string): string => label.replace(/^(bash|pwsh) /, '')

export const runsInBackground = (args: unknown): boolean => Object(args).run_in_background === true
