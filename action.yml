name: Overlane merge check
description: Checks a pull request against its base and the open branches, and fails unless it is ready.
inputs:
  server:
    description: URL of the team server.
    required: true
  token:
    description: A token of kind ci with the role editor.
    required: true
  branch:
    description: >-
      The branch to judge. By default it is the pull request's, pull/N for one from a fork, the commit
      that is checked out for a merge group, and otherwise the branch that was pushed.
    default: ""
  base:
    description: The branch on which it is to land.
    default: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
  peers:
    description: >-
      Which open branches can fail the check: all, ahead or none. By default the project's policy says, but in
      a merge group it is none.
    default: ${{ github.event_name == 'merge_group' && 'none' || '' }}
  project:
    description: The project, if it is not named after the repository's URL.
    default: ""
  github-token:
    description: Fetches the branches when the checkout has kept no credentials.
    default: ${{ github.token }}
outputs:
  exit-code:
    description: 0 ready, 5 a conflict or a failed verify, 6 not ready for another reason, 1 could not check.
    value: ${{ steps.check.outputs.exit-code }}
runs:
  using: composite
  steps:
    # hashFiles reaches only the workspace, and an action lies outside it.
    - name: Name this build of overlane
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find go.mod go.sum api cmd internal migrations -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    # A cache is found only by the path as it was written, so that cannot be the runner's temporary directory.
    - uses: actions/cache/restore@v6
      id: cache
      with:
        path: ~/.cache/overlane-action/${{ steps.source.outputs.hash }}
        key: overlane-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - uses: actions/setup-go@v7
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        go-version: "1.26"
        cache: false
    - name: Build overlane
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        BUILD: ${{ steps.source.outputs.hash }}
      run: CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -o ~/.cache/overlane-action/"$BUILD"/overlane ./cmd/overlane
    # It is saved now, since a cache's own last step does not run in a job that fails.
    - uses: actions/cache/save@v6
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ~/.cache/overlane-action/${{ steps.source.outputs.hash }}
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Check the branch
      id: check
      shell: bash
      # Inputs go through the environment, so that a branch's name is never read as shell.
      env:
        OVERLANE_SERVER: ${{ inputs.server }}
        OVERLANE_TOKEN: ${{ inputs.token }}
        OVERLANE_PROJECT: ${{ inputs.project }}
        OVERLANE_TARGET: ${{ inputs.base }}
        BRANCH: ${{ inputs.branch }}
        BUILD: ${{ steps.source.outputs.hash }}
        PEERS: ${{ inputs.peers }}
        PULL: ${{ github.event.pull_request.number }}
        PULL_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        FETCH_TOKEN: ${{ inputs.github-token }}
      run: '"$GITHUB_ACTION_PATH/scripts/github-gate.sh" ~/.cache/overlane-action/"$BUILD"/overlane'
