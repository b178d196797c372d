name: Install profport
description: Puts a released build of profport on the PATH, so that a workflow does not compile it.

inputs:
  version:
    description: The tag of a release. The default is the one after the @ in `uses`, or the latest if that is no tag.
    required: false

runs:
  using: composite
  steps:
    - shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        VERSION: ${{ inputs.version }}
        REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/scripts/install-release.sh"'
