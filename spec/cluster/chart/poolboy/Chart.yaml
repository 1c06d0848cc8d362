apiVersion: v2
name: poolboy
description: A stand-in for Poolboy's chart (O33), with only what an upgrade has to deal with
version: 1.17.3
appVersion: 1.17.3
