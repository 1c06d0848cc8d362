nameOverride: poolboy
namespace: { create: true, name: "" }
crds: { create: true }
image: { repository: example/poolboy, tagOverride: "" }
replicaCount: 1
