#!/bin/sh
# A CI job that tests a branch against a preview of its own: test-on-preview.sh BRANCH
# It runs as a service account that has the Role in ../tenant/role.yaml.
#
# The job ends with the tests' exit code. The preview is released afterwards, even if the job is killed.
exec poolkeeper claim preview -p branch="${1:?give the branch}" -- sh -c '
  export PGHOST="$CLAIM_HOST" PGUSER=postgres PGPASSWORD="$CLAIM_PASSWORD"
  npm test
'
