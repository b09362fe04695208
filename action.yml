name: Bowsprit RBAC check
description: Checks that the RBAC of a chart, kustomization, OLM bundle or plain YAML grants what the code needs, and annotates the lines that it does not
branding:
  icon: anchor
  color: blue
inputs:
  directory:
    description: The checked-out repository
    default: .
  fail-on:
    description: The least serious thing that fails the check (error, warning or unchecked); by default as in .bowsprit.toml
    default: ""
  explore:
    description: Set to true to check the chart's other modes too, by changing one value at a time
    default: "false"
  args:
    description: More flags for `bowsprit check`, separated by spaces
    default: ""
  token:
    description: Used to fetch the base commit, if the checkout kept no credentials
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" key >> "$GITHUB_OUTPUT"'
    # Restoring and saving are separate steps, so that a failed check still keeps the binary.
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/bowsprit
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/bowsprit
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        ARGS: ${{ inputs.args }}
        FAIL_ON: ${{ inputs.fail-on }}
        TOKEN: ${{ inputs.token }}
        EXPLORE: ${{ inputs.explore }}
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" check'
