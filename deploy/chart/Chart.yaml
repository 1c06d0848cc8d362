apiVersion: v2
name: poolkeeper
description: Keeps pools of slow-to-provision resources warm, and hands them to claims
type: application
version: 0.1.0
appVersion: 0.1.0
# "-0" admits versions such as v1.30.3-gke.1, which count as pre-releases.
kubeVersion: ">=1.30.0-0"
keywords: [operator, pool, poolboy, quota]
