import { readdirSync } from 'node:fs'
import { defineConfig, type UserConfig } from 'vite'
import pkg from './package.json' with { type: 'json' }

const browser = {
  define: { 'process.env.NODE_ENV': '"production"' },
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
} satisfies UserConfig

/** The Cordis plugins. The harness supplies its own packages; everything else is bundled. */
const host: UserConfig = {
  ssr: { noExternal: true },
  build: {
    ssr: true,
    target: 'node22',
    outDir: 'lib',
    emptyOutDir: false,
    rolldownOptions: {
      input: { index: 'host/index.ts', headless: 'host/headless.ts' },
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

/** ES modules and workers that the host serves and the client loads on first use. */
const lazy: UserConfig = {
  ...browser,
  build: {
    outDir: 'lib/lazy',
    emptyOutDir: false,
    lib: {
      entry: readdirSync(new URL('web/lazy', import.meta.url))
        .filter((name) => /(?<!\.test|\.d)\.ts$/.test(name))
        .map((name) => `web/lazy/${name}`),
      formats: ['es'],
      fileName: (_format, name) => `${name}.js`,
    },
    rolldownOptions: { output: { minify: true, chunkFileNames: '[name]-[hash].js' } },
  },
}

const bundles: Record<string, UserConfig> = { host, client, lazy }

export default defineConfig(({ mode }) => {
  const bundle = bundles[mode]
  if (!bundle) throw new Error(`Choose a bundle with --mode ${Object.keys(bundles).join('|')}, or use npm run build.`)
  return bundle
})
