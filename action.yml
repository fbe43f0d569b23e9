name: Overlane merge check
description: Checks a branch against the base and every open branch, and fails unless it is ready.
inputs:
  server:
    description: URL of the team server.
    required: true
  token:
    description: A token of kind ci with the role editor.
    required: true
  branch:
    description: The branch to judge.
    default: ${{ github.head_ref || github.ref_name }}
  project:
    description: The project, if it is not named after the repository's URL.
    default: ""
outputs:
  exit-code:
    description: 0 ready, 5 a conflict, 6 not ready for another reason, 1 could not check.
    value: ${{ steps.check.outputs.exit-code }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - name: Build overlane
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/overlane" ./cmd/overlane
    - name: Check the branch
      id: check
      shell: bash
      # Inputs go through the environment, so that a branch's name is never read as shell.
      env:
        OVERLANE_SERVER: ${{ inputs.server }}
        OVERLANE_TOKEN: ${{ inputs.token }}
        OVERLANE_PROJECT: ${{ inputs.project }}
        BRANCH: ${{ inputs.branch }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci-gate.sh" "$RUNNER_TEMP/overlane" "$BRANCH" --format github'
