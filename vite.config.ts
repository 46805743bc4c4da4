import { readdirSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { defineConfig, type Plugin, type UserConfig } from 'vite'
import pkg from './package.json' with { type: 'json' }

const browser = {
  define: { 'process.env.NODE_ENV': '"production"' },
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
} satisfies UserConfig

/** The Cordis plugin. The harness supplies its own packages; everything else is bundled. */
const host: UserConfig = {
  ssr: { noExternal: true },
  build: {
    ssr: true,
    target: 'node22',
    outDir: 'lib',
    emptyOutDir: false,
    rolldownOptions: {
      input: { index: 'host/index.ts' },
      external: [/^@deepseek-ai\//],
      // Chunks stay flat, so any module finds the engine and the lazy files from its `import.meta.url`.
      output: { entryFileNames: '[name].js', chunkFileNames: 'host-[hash].js' },
    },
  },
}

/** The shell loads a client as one classic script that registers a CommonJS factory, and supplies React. */
const client: UserConfig = {
  ...browser,
  build: {
    outDir: 'lib',
    emptyOutDir: false,
    sourcemap: true,
    lib: { entry: 'web/client.ts', formats: ['cjs'], fileName: () => 'client.js' },
    rolldownOptions: {
      external: ['react'],
      output: {
        exports: 'named',
        codeSplitting: false,
        postBanner: `window.__ModuleLoader__.load({id:${JSON.stringify(pkg.name)},factory(require){const module={exports:{}},exports=module.exports;`,
        postFooter: '\nreturn module.exports}});',
      },
    },
  },
}

/** 40 kB in all, less 1 kB for `client.js`, which only imports `shell.js`. */
const SHELL_BUDGET_BYTES = 39_000

/** Fails the build if `shell.js` and its static imports, which every page load pays for, outgrow the budget. */
const shellBudget: Plugin = {
  name: 'shell-budget',
  writeBundle(_options, bundle) {
    const loaded = new Set(['shell.js'])
    let bytes = 0
    for (const name of loaded) {
      const chunk = bundle[name]
      if (chunk?.type !== 'chunk') return this.error(`${name} is not among the browser's chunks.`)
      bytes += gzipSync(chunk.code).length
      for (const imported of chunk.imports) loaded.add(imported)
    }
    const size = `${bytes} of ${SHELL_BUDGET_BYTES} gzipped bytes load with the shell`
    if (bytes > SHELL_BUDGET_BYTES) this.error(`${size}: ${[...loaded].join(', ')}. Move code behind lazyView().`)
    this.info(size)
  },
}

/** The browser app, as ES modules that the host serves. `shell.js` loads with the shell, the rest on first use. */
const lazy: UserConfig = {
  ...browser,
  plugins: [shellBudget],
  build: {
    outDir: 'lib/lazy',
    emptyOutDir: false,
    lib: {
      entry: {
        shell: 'web/shell/mount.ts',
        ...Object.fromEntries(
          readdirSync(new URL('web/lazy', import.meta.url))
            .filter((name) => /(?<!\.test|\.d)\.ts$/.test(name))
            .map((name) => [name.replace(/\.ts$/, ''), `web/lazy/${name}`]),
        ),
      },
      formats: ['es'],
      fileName: (_format, name) => `${name}.js`,
    },
    rolldownOptions: {
      // What the shell shares with lazy views then stays in `shell.js`, where it compresses better than in small chunks.
      preserveEntrySignatures: 'allow-extension',
      output: { minify: true, chunkFileNames: '[name]-[hash].js' },
    },
  },
}

const bundles: Record<string, UserConfig> = { host, client, lazy }

export default defineConfig(({ mode }) => {
  const bundle = bundles[mode]
  if (!bundle) throw new Error(`Choose a bundle with --mode ${Object.keys(bundles).join('|')}, or use npm run build.`)
  return bundle
})
