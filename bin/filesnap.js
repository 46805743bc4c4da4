#!/usr/bin/env node
// Runs the engine that was built into this package.
import { spawn } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const platform = `${process.platform}-${process.arch}`
const binary = process.platform === 'win32' ? 'filesnap.exe' : 'filesnap'
const engine = fileURLToPath(new URL(`../lib/engine/${platform}/${binary}`, import.meta.url))
const child = spawn(engine, process.argv.slice(2), { stdio: 'inherit' })

// The engine decides when it is safe to stop, so a signal must not end this process first.
// On Windows `kill` ends a process outright, and the console gives Ctrl-C to the engine too.
process.on('SIGINT', () => process.platform === 'win32' || child.kill('SIGINT'))
process.on('SIGTERM', () => child.kill('SIGTERM'))

child.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
  console.error(
    error.code === 'ENOENT'
      ? `filesnap: this package has no engine for ${platform} (${engine} is missing).\n` +
          'Build the package on this machine: run `npm ci && npm pack` in its source, with Rust installed.'
      : `filesnap: cannot run ${engine}: ${error.message}`,
  )
  process.exit(2)
})

child.on('exit', (code, signal) => {
  if (!signal) process.exit(code)
  process.removeAllListeners(signal)
  process.kill(process.pid, signal)
})
