import { expect, test } from 'vitest'
import { toolLabel, writesOf } from './tools.ts'

test.each([
  ['nothing', 'read session_event_read read_mcp_resource terminal_read list_subagent_models team_task_update'],
  ['indirectly', 'subagent spawn_teammate job_kill'],
  ['declared', 'write edit apply_patch'],
  ['command', 'bash run_code terminal_send terminal_close create_worktree plugin_manager read_and_fix mcp__db__read'],
])('these tools write %s: %s', (writes, names) => {
  for (const name of names.split(' ')) expect(writesOf(name, {}, true), name).toBe(writes)
})

test('a patch is labelled with its files, and with none of its lines', () => {
  const patch = ['*** Begin Patch', '*** Add File: a.txt', '+*** Add File: secret', '*** Delete File: /project/b.txt']

  for (const args of [patch.join('\n'), { patch: patch.join('\r\n') }]) {
    expect(toolLabel('apply_patch', args, '/project')).toBe('apply_patch a.txt, b.txt')
  }
})
