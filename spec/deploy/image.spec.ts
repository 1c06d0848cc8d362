// Replays the Containerfile with a folder for each stage's root, so that no container engine is needed.
import { exec, execFile } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { serve } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer } from '../../protocols/testing/api/server.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { eventually, quietRuntime } from '../support/control-plane/index.js';
import { crdsFor, OperatorProcess } from '../support/site.js';
import { DOMAIN, THING, thingProvider } from '../support/world.js';

const ROOT = join(import.meta.dirname, '../..');

interface Stage {
  readonly root: string;
  workdir: string;
  /** The arguments of instructions that only describe the image. */
  readonly config: Record<string, string>;
}

const linesOf = (file: string): string[] =>
  readFileSync(join(ROOT, 'deploy', file), 'utf8')
    .replace(/\\\n/g, '')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'));

async function build(folder: string): Promise<Stage> {
  const context = join(folder, 'context');
  const [everything, ...exceptions] = linesOf('Containerfile.dockerignore');
  expect(everything).toBe('*');
  for (const path of exceptions.map((line) => /^!(.+)/.exec(line)![1]!))
    cpSync(join(ROOT, path), join(context, path), { recursive: true });

  // Of npm's variables, only those that say where packages come from may reach the build.
  const isInherited = (name: string) => !/^(npm_(?!config_(registry|cache|userconfig)$)|NODE_ENV$)/.test(name);
  const env = { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => isInherited(name))) };
  let stage!: Stage;
  for (const line of linesOf('Containerfile')) {
    const [instruction, ...args] = line.split(' ') as [string, ...string[]];
    if (instruction === 'FROM') stage = { root: join(folder, args[2] ?? 'image'), workdir: '/', config: {} };
    else if (instruction === 'WORKDIR') mkdirSync(join(stage.root, (stage.workdir = args[0]!)), { recursive: true });
    else if (instruction === 'COPY') {
      const from = args[0]!.startsWith('--from=') ? join(folder, args.shift()!.split('=')[1]!) : context;
      const target = join(stage.root, args.at(-1)!.startsWith('/') ? '' : stage.workdir, args.pop()!);
      for (const source of args) {
        const to = lstatSync(join(from, source)).isDirectory() ? target : join(target, source);
        cpSync(join(from, source), to, { recursive: true, verbatimSymlinks: true });
      }
    } else if (instruction === 'RUN') {
      await promisify(exec)(`umask 077; ${args.join(' ')}`, {
        cwd: join(stage.root, stage.workdir),
        env: { ...env, npm_config_prefer_offline: 'true' },
      });
    } else if (['LABEL', 'ENV', 'USER', 'EXPOSE', 'ENTRYPOINT', 'CMD'].includes(instruction))
      stage.config[instruction] = args.join(' ');
    else if (instruction !== 'ARG') throw new Error(`Cannot replay ${instruction}`);
  }
  return stage;
}

describe.runIf(process.env.SLOW_SPECS)('the Containerfile', () => {
  let folder: string;
  let image: Stage;
  let env: Record<string, string>;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'poolkeeper-image-'));
    image = await build(folder);
    const declared = Object.fromEntries(image.config.ENV!.split(' ').map((pair) => pair.split('=')));
    const permission = ['--permission', '--experimental-permission'].find((flag) =>
      process.allowedNodeEnvironmentFlags.has(flag),
    );
    env = {
      ...declared,
      PATH: image.root + declared.PATH.replace('${PATH}', dirname(process.execPath)),
      // Any write fails, as on a read-only root.
      NODE_OPTIONS: `${permission} --allow-fs-read=*`,
    };
  }, 300_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }), 60_000);

  it('runs as any user but root, and holds no sources or build tools', () => {
    expect(image.config.USER).toMatch(/^[1-9]\d*:/);
    const home = join(image.root, 'opt/poolkeeper');
    const unusable = readdirSync(home, { recursive: true, encoding: 'utf8' }).filter((path) => {
      const stat = lstatSync(join(home, path));
      return !stat.isSymbolicLink() && (stat.mode & 0o007) !== (stat.mode & 0o100 ? 0o005 : 0o004);
    });
    expect(unusable).toEqual([]);
    expect(
      ['actors', 'node_modules/typescript', 'node_modules/vitest'].filter((path) => existsSync(join(home, path))),
    ).toEqual([]);
    expect(readdirSync(join(home, 'dist/bootstrap/console/assets'))).toContain('index.html');
  });

  it('serves a claim without writing a file, and stops cleanly', async () => {
    const server = new MemoryApiServer(quietRuntime);
    for (const crd of crdsFor(DOMAIN)) server.create(crd as any);
    server.define(THING, { namespaced: true, status: true });
    server.addNamespace('poolboy', 'things');
    const create = (kind: string, spec: object) =>
      server.create({ apiVersion: `${DOMAIN}/v1`, kind, metadata: { name: 'thing', namespace: 'poolboy' }, spec });
    create('ResourceProvider', thingProvider());
    const claim = create('ResourceClaim', { provider: { name: 'thing' } });
    const { kubeconfig, close } = await serve(server);
    onTestFinished(close);

    expect(JSON.parse(image.config.CMD!)).toEqual(['run']);
    const operator = new OperatorProcess(
      { ...env, KUBECONFIG: kubeconfig, OPERATOR_NAMESPACE: 'poolboy' },
      JSON.parse(image.config.ENTRYPOINT!),
    );
    onTestFinished(() => operator.stop('SIGKILL'));
    await operator.ready();
    await eventually(() =>
      expect(server.get(referenceTo(claim))).toHaveProperty('status.resources.0.state.kind', 'Thing'),
    );
    await operator.stop();
    expect(operator.child.exitCode).toBe(0);
  });

  it('has the CRDs that lint reads', async () => {
    const linting = promisify(execFile)('poolkeeper', ['lint', '-'], { env, cwd: image.root });
    linting.child.stdin!.end(
      `{apiVersion: ${DOMAIN}/v1, kind: ResourcePool, metadata: {name: a}, spec: {minAvailible: 1}}`,
    );
    await expect(linting).rejects.toMatchObject({ code: 1, stdout: expect.stringContaining('minAvailable') });
  });
});
