name: kernelgate
on: [push, pull_request]
permissions:
  contents: read

jobs:
  conformance:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install kernelgate
        env:
          # What pip installs: git+https://HOST/PATH@COMMIT, or the URL or ./path of a wheel.
          # It is written here because pull requests from forks get no repository variables.
          KERNELGATE_SOURCE: "@SOURCE@"
        run: |
          # A bare name would come from an index, where it may be a stranger's package.
          if [[ "$KERNELGATE_SOURCE" != */* ]]; then
            echo "::error file=.github/workflows/kernelgate.yml::Edit the KERNELGATE_SOURCE line of .github/workflows/kernelgate.yml: it needs a URL or a ./path to install kernelgate from."
            exit 1
          fi
          pip install "$KERNELGATE_SOURCE"
@LIBRARIES@      - run: kernelgate run
      - name: Show the summary
        if: always() && hashFiles('reports/latest/summary.md') != ''
        run: cat reports/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kernelgate-report
          path: reports/latest
