# Plans each pull request. After a merge, applies what the comments showed, and reports back.
# Copy this file to .github/workflows/plinth.yml, and set the values under env.
# Commit policy/rules.plinth.hcl and infra/waivers.txt first. If you have no rule, remove
# the lines and flags that name that file. infra may hold one stack or many. Every push
# starts a job, and -changed picks the stacks, also for a change to a module outside infra.
#
# The runners keep nothing between jobs: state is in the backend that infra/main.tf
# names, here http. For s3 or pg, change that block and give the jobs its credentials.
# With several stacks, remove the three addresses below, and give each its own in its block.
# State holds secrets, and a plan runs the pull request's code with access to it, so
# use this only in a private repository whose writers you trust.
#
# plinth is not published: give the runners (label them "plinth") a checkout of its
# source in PLINTH_SOURCE, and Go on their PATH.
name: plinth

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]

permissions: {}

env:
  PLINTH_SOURCE: /opt/plinth
  TF_HTTP_ADDRESS: https://state.example.com/infra
  TF_HTTP_LOCK_ADDRESS: https://state.example.com/infra
  TF_HTTP_UNLOCK_ADDRESS: https://state.example.com/infra
  TF_HTTP_USERNAME: ci
  TF_HTTP_PASSWORD: ${{ secrets.STATE_PASSWORD }}
  TF_INPUT: "false"
  TF_IN_AUTOMATION: "true"

defaults:
  run:
    shell: bash
    working-directory: infra

jobs:
  plan:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, plinth]
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    concurrency:
      group: plinth-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Build plinth
        run: |
          go build -C "$PLINTH_SOURCE" -o "$RUNNER_TEMP/bin/plinth" .
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Merge the base
        # A plan of a branch that is behind would undo what the base has gained.
        # The rules are the base's, so that a pull request cannot relax its own.
        run: |
          git -c user.name=plinth -c user.email=plinth@example.com merge --no-edit "origin/$GITHUB_BASE_REF"
          git show "origin/$GITHUB_BASE_REF:policy/rules.plinth.hcl" >"$RUNNER_TEMP/rules.plinth.hcl"
      - name: Plan
        run: |
          mapfile -t waive < <(tr -d '\r' <waivers.txt | sed -n 's/^[^#[:space:]]/-waive=&/p')
          plinth init -all -changed="origin/$GITHUB_BASE_REF"
          plinth plan -all -changed="origin/$GITHUB_BASE_REF" -lock-timeout=10m -rules="$RUNNER_TEMP/rules.plinth.hcl" "${waive[@]}" -out="$RUNNER_TEMP/next.plan"
      - name: Comment
        # A plan that failed part-way or failed a rule is saved too, and replaces the last comment.
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: plinth review "$RUNNER_TEMP/next.plan"

  apply:
    if: github.event_name == 'push'
    runs-on: [self-hosted, plinth]
    permissions:
      contents: read
      pull-requests: write
      statuses: write
    # GitHub cancels a waiting job when another arrives. The one that runs does the work of both.
    concurrency:
      group: plinth-apply
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }} # the branch as it is now, and not as this push left it
          fetch-depth: 0
          persist-credentials: false
      - name: Build plinth
        run: |
          go build -C "$PLINTH_SOURCE" -o "$RUNNER_TEMP/bin/plinth" .
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Apply
        # The rules from before the merge decide what the review left as not yet known. New ones apply as well.
        # -merged adds the stacks of earlier merges that are not applied yet.
        env:
          GITHUB_TOKEN: ${{ github.token }}
          BEFORE: ${{ github.event.before }}
        run: |
          git show "$BEFORE:policy/rules.plinth.hcl" >"$RUNNER_TEMP/rules.plinth.hcl"
          rules=(-rules="$RUNNER_TEMP/rules.plinth.hcl")
          git diff --quiet --diff-filter=M "$BEFORE" -- ../policy/rules.plinth.hcl || rules+=(-rules=../policy/rules.plinth.hcl)
          mapfile -t waive < <(tr -d '\r' <waivers.txt | sed -n 's/^[^#[:space:]]/-waive=&/p')
          plinth init -all -changed="$BEFORE" -merged
          plinth apply -all -changed="$BEFORE" -merged -lock-timeout=10m "${rules[@]}" "${waive[@]}"
      - name: Keep results that the backend did not take
        # The file holds secrets, as state does.
        if: failure() || cancelled()
        uses: actions/upload-artifact@v4
        with:
          name: errored-state-${{ github.run_attempt }}
          path: infra/**/errored*.tfstate
          if-no-files-found: ignore
