// The flags that say which cluster and which installation a command is about.
import type { Command } from 'commander';
import type { Names } from '../../protocols/api/names.js';
import type { KubernetesClient } from '../../protocols/kubernetes/client.js';
import type { ConnectOptions } from '../../protocols/kubernetes/connect.js';
import { silentLogger } from '../../protocols/runtime/log.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { namesFrom } from '../config.js';

export type TargetFlags = Omit<ConnectOptions, 'env' | 'serviceAccountFolder' | 'clock'>;

export interface ConnectionFlags extends TargetFlags {
  readonly operatorNamespace?: string;
  readonly domain?: string;
}

export interface OpenApi {
  /** It retries only a 429, so that a command fails at once. Close it when done. */
  readonly api: KubernetesClient;
  readonly names: Names;
  /** The context's namespace, or `default`. */
  readonly namespace: string;
  /** False if `names` holds the default namespace, for want of a flag or a variable. */
  readonly isOperatorNamespaceGiven: boolean;
  readonly runtime: Runtime;
}

export function withTargetFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: $KUBECONFIG, then ~/.kube/config)')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('--server <url>', 'the address of the API server')
    .option('--token <token>', 'a bearer token for the API server')
    .option('--certificate-authority <file>', "the certificate of the API server's authority")
    .option('--insecure-skip-tls-verify', "do not check the API server's certificate");
}

export function withConnectionFlags(command: Command): Command {
  return withInstallationFlags(withTargetFlags(command));
}

export function withInstallationFlags(command: Command): Command {
  const help = "the operator's namespace (default: $OPERATOR_NAMESPACE, then that of the providers)";
  return withDomainFlag(command.option('--operator-namespace <name>', help));
}

export function withDomainFlag(command: Command): Command {
  return command.option('--domain <group>', 'the API group (default: $OPERATOR_DOMAIN, then poolboy.gpte.redhat.com)');
}

export function targetOf(flags: TargetFlags): ConnectOptions {
  const { kubeconfig, context, server, token, certificateAuthority, insecureSkipTlsVerify } = flags;
  return { kubeconfig, context, server, token, certificateAuthority, insecureSkipTlsVerify };
}

export function namesOf({ operatorNamespace, domain }: ConnectionFlags, env = process.env): Names {
  return namesFrom({
    ...env,
    OPERATOR_NAMESPACE: operatorNamespace || env.OPERATOR_NAMESPACE || 'poolboy',
    OPERATOR_DOMAIN: domain || env.OPERATOR_DOMAIN,
  });
}

export async function openApi(flags: ConnectionFlags): Promise<OpenApi> {
  const names = namesOf(flags);
  const [{ KubernetesClient }, { connect }, { systemRuntime }] = await Promise.all([
    import('../../protocols/kubernetes/client.js'),
    import('../../protocols/kubernetes/connect.js'),
    import('../process.js'),
  ]);
  const { transport, namespace = 'default' } = await connect(targetOf(flags));
  const runtime = systemRuntime(silentLogger);
  const api = new KubernetesClient(transport, runtime, { retries: 0, throttledRetries: 6 });
  const isOperatorNamespaceGiven = Boolean(flags.operatorNamespace || process.env.OPERATOR_NAMESPACE);
  return { api, names, namespace, isOperatorNamespaceGiven, runtime };
}
