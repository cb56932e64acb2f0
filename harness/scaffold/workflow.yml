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
          KERNELGATE_SOURCE: ${{ vars.KERNELGATE_SOURCE }}
        run: |
          pip install "@SOURCE@"
      - run: kernelgate run
      - name: Show the summary
        if: always() && hashFiles('reports/latest/summary.md') != ''
        run: cat reports/latest/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kernelgate-report
          path: reports/latest
