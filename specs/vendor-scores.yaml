# Audits a bought model from its scores alone. Nothing is trained.
# `auditgen demo vendor-scores` writes the simulated data and runs it.
title: A vendor's readmission score
about:
  simulated: true
  intended_use: To pick patients for a follow-up call after discharge.

data: {path: vendor-scores-simulated.csv}
outcomes:
  - {column: readmitted, label: a readmission}
favorable_prediction: positive  # those who are flagged get the call

groups:
  - {column: sex, privileged: Male, trait: sex}
  - {column: race, privileged: White, trait: race}
  - {column: age, bins: [65], privileged: "<65", trait: age}

models:
  - name: Vendor
    type: score
    column: risk
    threshold: 0.15  # the cut-off in use; a score at or above it is flagged
    probability: true  # adds the calibration figures

policy:
  - {metric: eod, min: -0.1, max: 0.1, reason: A missed patient gets no call.}

report: {frameworks: [section_1557]}
