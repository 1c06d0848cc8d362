import { apiContract } from '../../protocols/kubernetes/contract/index.js';
import { describeCluster } from '../../support/control-plane/describe.js';

describeCluster('a real API server', (cluster) => apiContract(() => cluster.api));
