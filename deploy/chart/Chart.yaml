apiVersion: v2
name: poolkeeper
description: Keeps pools of slow-to-provision resources warm, and hands them to claims
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [operator, pool, poolboy, quota]
