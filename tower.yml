reports:
  report.html:
    display: "Atlas report"
  qc/filters.csv:
    display: "Cells and genes removed, by study and rule"
  qc/warnings.csv:
    display: "Warnings"
  benchmark/ranking.csv:
    display: "Ranking of the integration methods"
