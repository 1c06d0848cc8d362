// The declarative style. A Website is a page in a ConfigMap, served by a Deployment behind a Service.
//   kubectl apply -f websites.crd.yaml && npx tsx websites.ts
import {
  ConfigMaps,
  createOperator,
  defineKind,
  dependent,
  Deployments,
  Services,
  type KubernetesObject,
  type Summary,
} from 'poolkeeper/kernel';

interface Website extends KubernetesObject {
  spec: { html: string; replicas?: number };
  status?: Summary & { url?: string };
}

const Websites = defineKind<Website>('example.com/v1', 'Website');

const operator = createOperator('websites.example.com');

operator.controller(Websites).declare({
  kinds: [ConfigMaps, Deployments, Services],
  defaults: ({ spec }) => {
    spec.replicas ??= 1;
  },
  validate: ({ body }) => (body.spec.html.includes('<script') ? ['spec.html may not hold scripts'] : []),
  dependents: ({ name, body: { spec } }) => {
    const labels = { 'example.com/website': name };
    const data = { 'index.html': spec.html };
    const mount = { name: 'page', mountPath: '/usr/share/nginx/html' };
    const pod = {
      containers: [{ name: 'web', image: 'nginx:stable', volumeMounts: [mount] }],
      volumes: [{ name: 'page', configMap: { name } }],
    };
    return [
      dependent(ConfigMaps, { applied: true, build: () => ({ data }) }),
      dependent(Deployments, {
        build: () => ({
          spec: {
            replicas: spec.replicas,
            selector: { matchLabels: labels },
            template: { metadata: { labels }, spec: pod },
          },
        }),
        update: (deployment) => (deployment.spec!.replicas = spec.replicas),
        assess: ({ status }) => {
          const ready = status?.readyReplicas ?? 0;
          return { type: ready === spec.replicas ? 'Ready' : 'Pending', message: `${ready} of ${spec.replicas} ready` };
        },
      }),
      dependent(Services, { build: () => ({ spec: { selector: labels, ports: [{ port: 80 }] } }) }),
    ];
  },
  status: ({ lookUp }) => {
    const { name, namespace } = lookUp(Services);
    return { url: `http://${name}.${namespace}.svc` };
  },
});

await operator.run();
