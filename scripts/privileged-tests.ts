// Engine tests that need a privilege are marked `#[ignore]`, and their names start with what they need.
import { execa } from 'execa'
import { engineDir, run } from './tools.ts'

/** For each start of a name, a script that succeeds where such tests can run. */
const PROBES = {
  as_root_: 'test "$(id -u)" = 0',
  with_mounts_: 'unshare -m true',
  with_reftable_: 'git init -h | grep -q ref-format',
  with_a_disk_: 'unshare -m true && losetup --find && command -v mkfs.ext4',
}

/** Runs those that this machine allows, and says which it does not. `build` is the arguments of `cargo test`. */
export async function runPrivilegedTests(build: string[]): Promise<void> {
  const filters: string[] = []
  for (const [prefix, probe] of Object.entries(PROBES)) {
    const { failed } = await execa('sh', ['-c', probe], { reject: false })
    if (failed) console.error(`Skipped the engine's tests ${prefix}*, since this fails here: ${probe}`)
    else filters.push(`::${prefix}`)
  }
  if (filters.length > 0) await run('cargo', ['test', ...build, '--', '--ignored', ...filters], { cwd: engineDir })
}
