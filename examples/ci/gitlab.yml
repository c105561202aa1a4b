# Plans each merge request. After a merge, applies what the comments showed, and reports back.
# Copy this file to .gitlab-ci.yml, and set the values under variables. Add a masked
# CI/CD variable GITLAB_TOKEN: a project access token with the scope api and the
# role Reporter, or Maintainer to set commit statuses too. CI_JOB_TOKEN may not comment.
# Commit policy/rules.plinth.hcl and infra/waivers.txt first. If you have no rule, remove
# the lines and flags that name that file. infra may hold one stack or many. Every push
# starts a job, and -changed picks the stacks, also for a change to a module outside infra.
#
# The runners keep nothing between jobs: state is in the backend that infra/main.tf
# names, here http, served by the GitLab project itself.
# With several stacks, remove the three addresses below, and give each its own in its block.
# State holds secrets, and a plan runs the merge request's code with access to it, so
# use this only in a private project whose developers you trust.
#
# plinth is not published: give the runners (tag them "plinth") a checkout of its
# source in PLINTH_SOURCE, and Go on their PATH.
variables:
  PLINTH_SOURCE: /opt/plinth
  GIT_DEPTH: "0"
  TF_HTTP_ADDRESS: $CI_API_V4_URL/projects/$CI_PROJECT_ID/terraform/state/infra
  TF_HTTP_LOCK_ADDRESS: $TF_HTTP_ADDRESS/lock
  TF_HTTP_UNLOCK_ADDRESS: $TF_HTTP_ADDRESS/lock
  TF_HTTP_LOCK_METHOD: POST
  TF_HTTP_UNLOCK_METHOD: DELETE
  TF_HTTP_USERNAME: gitlab-ci-token
  TF_HTTP_PASSWORD: $CI_JOB_TOKEN
  TF_INPUT: "false"
  TF_IN_AUTOMATION: "true"

default:
  tags: [plinth]
  before_script:
    - scratch=$(mktemp -d)
    - trap 'rm -rf "$scratch"' EXIT
    - go build -C "$PLINTH_SOURCE" -o "$scratch/plinth" .
    - export PATH="$scratch:$PATH"
    - cd infra

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  resource_group: plinth-plan-$CI_MERGE_REQUEST_IID
  script:
    # A plan of a branch that is behind would undo what the base has gained.
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git -c user.name=plinth -c user.email=plinth@example.com merge --no-edit FETCH_HEAD
    # The rules are the base's, so that a merge request cannot relax its own.
    - git show FETCH_HEAD:policy/rules.plinth.hcl >"$scratch/rules.plinth.hcl"
    - mapfile -t waive < <(tr -d '\r' <waivers.txt | sed -n 's/^[^#[:space:]]/-waive=&/p')
    - plinth init -all -changed=FETCH_HEAD
    # A plan that failed part-way or failed a rule is saved too, and replaces the last comment.
    # It takes no lock, since GitLab lets a Developer read the state but not lock it.
    - status=0
    - plinth plan -all -changed=FETCH_HEAD -lock=false -rules="$scratch/rules.plinth.hcl" "${waive[@]}" -out="$scratch/next.plan" || status=$?
    - plinth review "$scratch/next.plan"
    - exit "$status"

apply:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: plinth-apply
  script:
    # Waiting jobs start in any order, so each takes the branch as it is now.
    - git fetch origin "$CI_COMMIT_BRANCH"
    - git checkout --detach FETCH_HEAD
    # The rules from before the merge decide what the review left as not yet known. New ones apply as well.
    - git show "$CI_COMMIT_BEFORE_SHA:policy/rules.plinth.hcl" >"$scratch/rules.plinth.hcl"
    - rules=(-rules="$scratch/rules.plinth.hcl")
    - git diff --quiet --diff-filter=M "$CI_COMMIT_BEFORE_SHA" -- ../policy/rules.plinth.hcl || rules+=(-rules=../policy/rules.plinth.hcl)
    - mapfile -t waive < <(tr -d '\r' <waivers.txt | sed -n 's/^[^#[:space:]]/-waive=&/p')
    # -merged adds the stacks of earlier merges that are not applied yet.
    - plinth init -all -changed="$CI_COMMIT_BEFORE_SHA" -merged
    - plinth apply -all -changed="$CI_COMMIT_BEFORE_SHA" -merged -lock-timeout=10m "${rules[@]}" "${waive[@]}"
  # Results that the backend did not take. The file holds secrets, as state does.
  artifacts:
    when: on_failure
    access: developer
    paths: ["infra/**/errored*.tfstate"]
