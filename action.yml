name: gmlint
description: Reports weakened tests, stubs, swallowed errors, hedges and secrets that a change introduces.
branding:
  icon: git-pull-request
  color: red

inputs:
  fail-on:
    description: The lowest severity that fails the step. By default, what the base revision's config says, or high.
    default: ""
  select:
    description: Run only these rules or families, separated by commas.
    default: ""
  ignore:
    description: Leave out these rules or families.
    default: ""
  deep:
    description: Set to true to add the minimal family.
    default: "false"
  project:
    description: The directory of the checkout, relative to the workspace.
    default: "."
  sarif-file:
    description: Also write SARIF to this file, relative to the workspace.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false

    # This installs the action's own copy of gmlint. It runs outside the checkout, and -I ignores PYTHONPATH, so that no
    # file of the change can be imported.
    - id: install
      name: Install gmlint
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv --clear gmlint-venv
        python="$PWD/gmlint-venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$PWD/gmlint-venv/Scripts/python.exe"; fi
        "$python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    # Inputs arrive as variables, so that the shell never reads one as code.
    - name: Check the change
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        FAIL_ON: ${{ inputs.fail-on }}
        SELECT: ${{ inputs.select }}
        IGNORE: ${{ inputs.ignore }}
        DEEP: ${{ inputs.deep }}
        PROJECT: ${{ inputs.project }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        check=("$PYTHON" -I -m gmlint check "--project=$PROJECT")
        if [ -n "$FAIL_ON" ]; then check+=("--fail-on=$FAIL_ON"); fi
        if [ -n "$SELECT" ]; then check+=("--select=$SELECT"); fi
        if [ -n "$IGNORE" ]; then check+=("--ignore=$IGNORE"); fi
        if [ "$DEEP" = true ]; then check+=(--deep); fi
        status=0
        "${check[@]}" --format github || status=$?
        if [ -n "$SARIF_FILE" ]; then
          # The change could have put a link there, to have another file overwritten.
          rm -f -- "$SARIF_FILE"
          GITHUB_STEP_SUMMARY="" "${check[@]}" --format sarif "--output=$SARIF_FILE" || status=$?
        fi
        exit "$status"
