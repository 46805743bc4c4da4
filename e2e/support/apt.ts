import { execa } from 'execa'

/** Tries to install Debian packages, which only root may. The caller looks again for what it needs. */
export async function installPackages(...packages: string[]): Promise<void> {
  if (process.getuid?.() !== 0) return
  const apt = execa({ reject: false, stdio: 'inherit', env: { DEBIAN_FRONTEND: 'noninteractive' } })
  await apt('apt-get', ['update', '-qq'])
  await apt('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages])
}
